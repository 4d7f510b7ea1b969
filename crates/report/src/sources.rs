//! Puts the text of the user's files into a result, for the reports that show it.

use std::collections::BTreeSet;
use std::path::Path;

use encoding_rs::{Encoding, WINDOWS_1252};
use pathcomb_model::{Finding, RunResult, SourceText};

use crate::flow::flows;

/// A larger file is generated, and would be most of a page.
const MOST_BYTES: u64 = 4 << 20;

/// Reads each file that the result names and does not hold yet. One that cannot be read is left out.
pub fn attach(result: &mut RunResult) {
    let explored = result.files.iter().filter(|file| file.error.is_none());
    let mut names: BTreeSet<String> =
        explored.flat_map(|file| [&file.file].into_iter().chain(&file.test_file)).cloned().collect();
    let ways = result.findings.iter().chain(&result.silenced).flat_map(flows);
    names.extend(ways.flat_map(|flow| flow.steps).map(|step| step.file));
    for known in &result.sources {
        names.remove(&known.file);
    }
    for file in names {
        // A result from another checkout, such as CI's, is shown on the code here.
        if let Some(text) = read(&Path::new(&result.directory).join(&file)).or_else(|| read(Path::new(&file)))
        {
            result.sources.push(SourceText { file, text });
        }
    }
}

/// Gives the findings in Python files the text of their lines as the interpreter decodes it.
pub fn quote(findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|finding| finding.file.ends_with(".py")) {
        let text = read(Path::new(&finding.file)).unwrap_or_default();
        if let Some(line) = (finding.line as usize).checked_sub(1).and_then(|index| text.lines().nth(index)) {
            line.clone_into(&mut finding.source);
        }
    }
}

fn read(path: &Path) -> Option<String> {
    let extension = path.extension().unwrap_or_default();
    let is_text = extension != "jar" && extension != "class";
    path.metadata().ok().filter(|found| is_text && found.is_file() && found.len() <= MOST_BYTES)?;
    Some(decode(&std::fs::read(path).ok()?, extension == "py"))
}

/// A byte order mark decides, then Python's declaration. Without them, what is not UTF-8 is taken for Latin-1.
fn decode(bytes: &[u8], is_python: bool) -> String {
    let usual = || if str::from_utf8(bytes).is_ok() { encoding_rs::UTF_8 } else { WINDOWS_1252 };
    let encoding = is_python.then(|| declared(bytes)).flatten().unwrap_or_else(usual);
    // All three languages end a line at each of these.
    encoding.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// The encoding that a comment in the first two lines names, as in PEP 263.
fn declared(bytes: &[u8]) -> Option<&'static Encoding> {
    let name = bytes.split(|&byte| byte == b'\n').take(2).find_map(|line| {
        let comment = String::from_utf8_lossy(line.trim_ascii_start().strip_prefix(b"#")?);
        let rest = comment.split("coding").skip(1).find_map(|rest| rest.strip_prefix([':', '=']))?;
        let is_part = |letter: &char| letter.is_ascii_alphanumeric() || "-_.".contains(*letter);
        Some(rest.trim_start().chars().take_while(is_part).collect::<String>())
    })?;
    let name = name.to_ascii_lowercase().replace('_', "-");
    // Python's names that the Encoding Standard spells in another way.
    let label = match name.replace('-', "").as_str() {
        "cp932" | "mskanji" | "shiftjis" => "shift_jis",
        "cp936" => "gbk",
        "cp949" | "euckr" => "euc-kr",
        "cp950" => "big5",
        "cp874" => "windows-874",
        "eucjp" => "euc-jp",
        "iso2022jp" => "iso-2022-jp",
        "latin9" => "iso-8859-15",
        "macroman" => "macintosh",
        "maccyrillic" => "x-mac-cyrillic",
        _ => &name,
    };
    let find = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    find(label).or_else(|| find(&label.replace('-', ""))).map(Encoding::output_encoding)
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn files_are_read_as_they_were_saved() {
        let last = |bytes: &[u8]| decode(bytes, true).lines().last().unwrap().to_owned();
        assert_eq!(decode(b"\xef\xbb\xbfa\r\nb\rc\x0c\xc3\xa9\n", false), "a\nb\nc\x0cé\n");
        assert_eq!(decode(b"\xff\xfea\0\xe9\0", false), "aé");
        assert_eq!(decode(b"/* caf\xe9 */", false), "/* café */");
        assert_eq!(last(b"# -*- coding: latin-1 -*-\r\n\xc3\xa9"), "Ã©");
        assert_eq!(last(b"#!/usr/bin/python\n# vim: fileencoding=koi8_r\n\xc4\xc1"), "да");
        assert_eq!(last(b"# coding=cp932\n\x93\xfa"), "日");
        assert_eq!(last(b"# coding: iso8859_15\n\xa4"), "€");
        assert_eq!(last(b"\n\n# coding: koi8-r\n\xc3\xa9"), "é");
    }
}
