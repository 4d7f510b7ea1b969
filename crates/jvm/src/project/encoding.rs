//! Source files as people save them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// No class could hold what a source of this size says.
const MAX_BYTES: u64 = 16 << 20;

fn bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    match bytes.len() as u64 > MAX_BYTES {
        true => Err(io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20))),
        false => Ok(bytes),
    }
}

/// Without a byte order mark, and with `\n` for each end of a line.
pub fn source_text(path: &Path) -> io::Result<String> {
    let bytes = bytes(path)?;
    let encoding = match std::str::from_utf8(&bytes) {
        Ok(_) => UTF_8,
        Err(_) => {
            declared(path).and_then(|name| Encoding::for_label(name.as_bytes())).unwrap_or(WINDOWS_1252)
        }
    };
    Ok(encoding.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The encoding that the nearest build file which names one gives to sources.
pub fn declared(source: &Path) -> Option<String> {
    let in_folder = |folder: &Path| {
        let text = |name| Some(String::from_utf8_lossy(&bytes(&folder.join(name)).ok()?).into_owned());
        let gradle = || in_gradle(&text("build.gradle").or_else(|| text("build.gradle.kts"))?);
        text("pom.xml").and_then(|pom| in_maven(&super::maven::uncommented(&pom))).or_else(gradle)
    };
    source.canonicalize().ok()?.ancestors().skip(1).find_map(in_folder)
}

fn is_name(text: &&str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(|unit| unit.is_ascii_alphanumeric() || "-_.".contains(unit))
}

/// The compiler's own setting goes first, unless it only refers to a property.
fn in_maven(pom: &str) -> Option<String> {
    fn element<'t>(text: &'t str, name: &str) -> Option<&'t str> {
        Some(text.split_once(&format!("<{name}>"))?.1.split_once('<')?.0.trim()).filter(is_name)
    }
    let compiler =
        pom.split_once("maven-compiler-plugin").and_then(|(_, rest)| rest.split("</plugin>").next());
    let own = compiler.and_then(|plugin| element(plugin, "encoding"));
    own.or_else(|| element(pom, "project.build.sourceEncoding")).map(String::from)
}

fn in_gradle(script: &str) -> Option<String> {
    let line = script.split_once("options.encoding")?.1.lines().next()?;
    line.split(['"', '\'']).nth(1).filter(is_name).map(String::from)
}

/// Copies a source. One with a byte order mark, which javac refuses, is spelt in ASCII, and keeps its lines.
pub fn copy_for_javac(source: &Path, copy: &Path) -> io::Result<bool> {
    let bytes = bytes(source)?;
    let plain = Encoding::for_bom(&bytes).map(|(encoding, _)| crate::ascii(&encoding.decode(&bytes).0));
    fs::create_dir_all(copy.parent().unwrap_or(copy))?;
    fs::write(copy, plain.as_ref().map_or(&bytes[..], String::as_bytes)).map(|()| plain.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_file_declares_the_encoding() {
        let property = "<project.build.sourceEncoding> Cp1251 </project.build.sourceEncoding>";
        let plugin = |name| {
            format!("{property}<artifactId>maven-compiler-plugin</artifactId><encoding>{name}</encoding>")
        };
        assert_eq!(in_maven(&plugin("${project.build.sourceEncoding}")).unwrap(), "Cp1251");
        assert_eq!(in_maven(&plugin("GBK")).unwrap(), "GBK");
        assert_eq!(in_maven("<project.build.sourceEncoding>@file</project.build.sourceEncoding>"), None);
        assert_eq!(in_gradle("compileJava.options.encoding = 'Shift_JIS'\n").unwrap(), "Shift_JIS");
    }
}
