//! Finding the user's Python.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fmt};

use pathcomb_model::FrontEndError;
use pathcomb_sandbox::run_supervised;

const OLDEST: Version = Version { major: 3, minor: 10, patch: 0 };
const PATIENCE: Duration = Duration::from_secs(30);
const MARK: &str = "pathcomb-probe";

/// It runs on any version, so that an old one can be named, and imports nothing that a project could shadow.
const PROBE: &str = "
import sys
del sys.path[0]
finders = [f for f in sys.meta_path if hasattr(f, 'find_spec')]
name = sys.implementation.name if hasattr(sys, 'implementation') else 'cpython'
pytest = any(f.find_spec('pytest', None) for f in finders)
facts = sys.version_info[:3] + (name, getattr(sys, 'abiflags', ''), int(pytest), sys.executable)
text = ' '.join(['pathcomb-probe'] + [str(fact) for fact in facts])
sys.stdout.flush()
if hasattr(sys.stdout, 'buffer'):
    sys.stdout.buffer.write((text + chr(0)).encode(sys.getfilesystemencoding(), 'surrogateescape'))
else:
    sys.stdout.write(text + chr(0))
";

/// A version of Python.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// A CPython that can run the code under test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interpreter {
    /// The program itself, never a shim. A virtual environment's link is kept, as it selects the environment.
    pub path: PathBuf,
    pub version: Version,
    /// Whether the generated tests can be run with it.
    pub has_pytest: bool,
    /// Where it was found, such as `VIRTUAL_ENV` or `PATH`.
    pub source: &'static str,
}

impl Interpreter {
    /// The interpreter that `--python` names, or else the active environment's, the one in a `.venv` or `venv`
    /// at or above `near`, or the one on `PATH`.
    pub fn find(explicit: Option<&Path>, near: &Path) -> Result<Interpreter, FrontEndError> {
        let near = std::path::absolute(near).unwrap_or_else(|_| near.to_owned());
        let (program, source) = choose(explicit, &near, &|name| env::var_os(name))?;
        // Version managers choose by the working folder.
        let folder = near.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("/"));
        let mut command = Command::new(&program);
        command.args(["-B", "-c", PROBE]).current_dir(folder).env_remove("PYTHONINSPECT");
        let output = run_supervised(command, PATIENCE, 1 << 16)
            .map_err(|error| FrontEndError::Setup(error.to_string()))?;
        let Some(probed) = Probed::parse(&output.stdout.bytes) else {
            let errors = output.stderr.text();
            let cause = match errors.lines().find(|line| !line.trim().is_empty()) {
                _ if output.timed_out => "it did not answer",
                Some(line) => line.trim(),
                None => "it does not behave like one",
            };
            return Err(unusable(&program, &format!("is not a working Python ({cause})")));
        };
        probed.accept(&program, source)
    }
}

fn unusable(program: &Path, problem: &str) -> FrontEndError {
    FrontEndError::Setup(format!(
        "{} {problem}. Name a CPython {}.{} or later with --python",
        program.display(),
        OLDEST.major,
        OLDEST.minor
    ))
}

fn choose(
    explicit: Option<&Path>,
    near: &Path,
    variable: &dyn Fn(&str) -> Option<OsString>,
) -> Result<(PathBuf, &'static str), FrontEndError> {
    let on_path = |name: &Path| {
        env::split_paths(&variable("PATH")?).map(|folder| folder.join(name)).find(|path| is_program(path))
    };
    let found = if let Some(given) = explicit {
        let program = match given {
            _ if given.is_dir() => inside(given),
            _ if given.is_file() => Some(given.to_owned()),
            _ if given.components().count() == 1 => on_path(given),
            _ => None,
        };
        (program.ok_or_else(|| unusable(given, "was not found"))?, "--python")
    } else {
        let active = |name| Some((inside(Path::new(&variable(name).filter(|it| !it.is_empty())?))?, name));
        let of_project = || {
            let mut folders = near.ancestors().flat_map(|folder| [folder.join(".venv"), folder.join("venv")]);
            let program = folders.find_map(|it| inside(&it).filter(|_| it.join("pyvenv.cfg").is_file()))?;
            Some((program, "the project's environment"))
        };
        let installed =
            || Some((on_path(Path::new("python3")).or_else(|| on_path(Path::new("python")))?, "PATH"));
        (active("VIRTUAL_ENV").or_else(|| active("CONDA_PREFIX")).or_else(of_project).or_else(installed))
            .ok_or_else(|| unusable(Path::new("python3"), "was not found on PATH"))?
    };
    Ok((std::path::absolute(&found.0).unwrap_or(found.0), found.1))
}

fn inside(environment: &Path) -> Option<PathBuf> {
    ["bin/python", "bin/python3"].into_iter().map(|name| environment.join(name)).find(|path| is_program(path))
}

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// What an interpreter says of itself.
struct Probed {
    version: Version,
    implementation: String,
    abi_flags: String,
    has_pytest: bool,
    executable: PathBuf,
}

impl Probed {
    /// Start-up files may print before and after the answer.
    fn parse(output: &[u8]) -> Option<Probed> {
        let start = output.windows(MARK.len()).position(|window| window == MARK.as_bytes())?;
        let answer = output[start..].split(|&byte| byte == 0).next()?;
        let mut fields = answer.splitn(8, |&byte| byte == b' ').skip(1);
        let mut word = || String::from_utf8(fields.next()?.to_vec()).ok();
        let version = Version {
            major: word()?.parse().ok()?,
            minor: word()?.parse().ok()?,
            patch: word()?.parse().ok()?,
        };
        let (implementation, abi_flags, has_pytest) = (word()?, word()?, word()? == "1");
        let executable = OsStr::from_bytes(fields.next()?).into();
        Some(Probed { version, implementation, abi_flags, has_pytest, executable })
    }

    fn accept(self, program: &Path, source: &'static str) -> Result<Interpreter, FrontEndError> {
        let Probed { version, implementation, abi_flags, has_pytest, executable } = self;
        if implementation != "cpython" {
            return Err(unusable(program, &format!("is {implementation}, not CPython")));
        }
        if version < OLDEST {
            return Err(unusable(program, &format!("is Python {version}, which is too old")));
        }
        if abi_flags.contains('t') {
            return Err(unusable(
                program,
                "is a free-threaded build, which cannot load pathcomb's extension",
            ));
        }
        let path = if executable.is_absolute() { executable } else { program.to_owned() };
        Ok(Interpreter { path, version, has_pytest, source })
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn verdict(answer: &str) -> Result<Interpreter, String> {
        let probed = Probed::parse(format!("noise\n{MARK} {answer}\0more").as_bytes()).unwrap();
        probed.accept(Path::new("/shim"), "PATH").map_err(|error| error.to_string())
    }

    #[test]
    fn a_shim_gives_way_to_the_real_program() {
        let found = verdict("3 12 1 cpython  1 /opt/my python/bin/python").unwrap();
        assert_eq!(found.path, Path::new("/opt/my python/bin/python"));
        assert_eq!((found.version.to_string().as_str(), found.has_pytest), ("3.12.1", true));
    }

    #[test]
    fn unfit_interpreters_are_refused_with_the_reason() {
        assert!(verdict("3 9 18 cpython  0 /p").unwrap_err().contains("3.9.18, which is too old"));
        assert!(verdict("3 13 0 cpython t 0 /p").unwrap_err().contains("free-threaded"));
        assert!(verdict("3 10 0 pypy  0 /p").unwrap_err().contains("pypy, not CPython"));
    }

    #[test]
    fn the_nearest_wish_wins() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        for file in
            ["active/bin/python", "project/.venv/bin/python", "project/.venv/pyvenv.cfg", "bin/python3"]
        {
            fs::create_dir_all(at(file).parent().unwrap()).unwrap();
            fs::write(at(file), "").unwrap();
            fs::set_permissions(at(file), fs::Permissions::from_mode(0o755)).unwrap();
        }
        let chosen = |explicit: Option<&str>, near: &str, active: bool| {
            let variable = |name: &str| match name {
                "PATH" => Some(at("bin").into()),
                "VIRTUAL_ENV" if active => Some(at("active").into()),
                _ => None,
            };
            choose(explicit.map(Path::new), &at(near), &variable).map(|(program, _)| program)
        };
        assert_eq!(chosen(Some("python3"), "project/a.py", true), Ok(at("bin/python3")));
        assert_eq!(chosen(None, "project/src/a.py", true), Ok(at("active/bin/python")));
        assert_eq!(chosen(None, "project/src/a.py", false), Ok(at("project/.venv/bin/python")));
        assert_eq!(chosen(None, "a.py", false), Ok(at("bin/python3")));
        assert!(
            chosen(Some("python9"), "a.py", true).unwrap_err().to_string().contains("python9 was not found")
        );
    }
}
