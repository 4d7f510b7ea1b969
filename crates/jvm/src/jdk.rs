//! An installed JDK.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use pathcomb_model::FrontEndError;
use pathcomb_sandbox::run_supervised;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Jdk {
    pub home: PathBuf,
    /// Such as `17.0.15`.
    pub version: String,
    /// Such as 17.
    pub release: u16,
}

impl Jdk {
    pub const OLDEST_RELEASE: u16 = 11;

    /// The one that the user has chosen, by its folder or its `java`. Else the first that will do of `JAVA_HOME` and
    /// those on `PATH`.
    pub fn find(chosen: Option<&Path>) -> Result<Jdk, FrontEndError> {
        let on_path = |program: &Path| {
            let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
            folders.iter().filter_map(|folder| home_of(&folder.join(program))).collect::<Vec<_>>()
        };
        if let Some(chosen) = chosen {
            let is_name = !chosen.exists() && chosen.components().count() == 1;
            let home = if is_name { on_path(chosen).into_iter().next() } else { home_of(chosen) };
            return Jdk::at(home.as_deref().unwrap_or(chosen));
        }
        let named = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let mut reason = None;
        for home in named.into_iter().chain(on_path("javac".as_ref())).chain(on_path("java".as_ref())) {
            match Jdk::at(&home) {
                Ok(jdk) => return Ok(jdk),
                Err(error) => _ = reason.get_or_insert(error.to_string()),
            }
        }
        Err(FrontEndError::Setup(format!(
            "{}; install a JDK (`apt install default-jdk-headless`, `dnf install java-latest-openjdk-devel`), or name one with --java",
            reason.as_deref().unwrap_or("neither JAVA_HOME nor PATH leads to a JDK")
        )))
    }

    /// The JDK in a folder.
    pub fn at(home: &Path) -> Result<Jdk, FrontEndError> {
        let refusal = |reason: &str| FrontEndError::Setup(format!("{} {reason}", home.display()));
        let version = declared_version(home).or_else(|| asked_version(home));
        let number = |version: &str| {
            let version = version.strip_prefix("1.").unwrap_or(version);
            version.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
        };
        let (version, release) = version
            .as_deref()
            .and_then(|it| Some((it, number(it)?)))
            .ok_or_else(|| refusal("is not a JDK"))?;
        let home = home.canonicalize().unwrap_or_else(|_| home.to_owned());
        let jdk = Jdk { home, version: version.to_owned(), release };
        if release < Jdk::OLDEST_RELEASE {
            Err(refusal(&format!("has Java {release}, and pathcomb needs {} or later", Jdk::OLDEST_RELEASE)))
        } else if !jdk.tool("javac").is_file() {
            Err(refusal("has no javac: pathcomb needs a JDK, not only a runtime"))
        } else {
            Ok(jdk)
        }
    }

    /// The path of a program such as `java` or `javac`.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(name)
    }
}

/// The folder above a program's `bin`. Version managers put a script on `PATH`, so then `java` is asked.
fn home_of(program: &Path) -> Option<PathBuf> {
    let home = program.canonicalize().ok().filter(|it| it.is_file())?.ancestors().nth(2)?.to_owned();
    if home.join("lib/modules").is_file() {
        return Some(home);
    }
    let mut java = Command::new(program.with_file_name("java"));
    java.args(["-XshowSettings:properties", "-version"]);
    let output = run_supervised(java, Duration::from_secs(20), 1 << 16).ok()?;
    Some(output.stderr.text().split_once("java.home = ")?.1.lines().next()?.into())
}

fn declared_version(home: &Path) -> Option<String> {
    let text = std::fs::read_to_string(home.join("release")).ok()?;
    Some(text.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?.trim_matches('"').to_owned())
}

/// Some packages, such as conda's, leave the `release` file out.
fn asked_version(home: &Path) -> Option<String> {
    let mut java = Command::new(home.join("bin/java"));
    java.arg("-version");
    let output = run_supervised(java, Duration::from_secs(20), 1 << 12).ok()?;
    Some(output.stderr.text().split_once(" version \"")?.1.split('"').next()?.to_owned())
}
