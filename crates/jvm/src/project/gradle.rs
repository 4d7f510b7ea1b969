//! Gradle.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use pathcomb_model::FrontEndError;
use pathcomb_sandbox::Scratch;

use super::build_tool::{Build, ClassPaths};
use super::setup_error;
use crate::Jdk;

const TASK: &str = "pathcombClassPath";

/// Gives each Java project a task that builds its class path, and prints that after the task's name and the folder.
const INIT_SCRIPT: &str = r#"
allprojects { project ->
    project.plugins.withId('java') {
        project.afterEvaluate {
            def main = project.sourceSets.main
            def entries = main.runtimeClasspath + main.compileClasspath
            def folder = project.projectDir.canonicalPath
            project.task('pathcombClassPath') {
                dependsOn entries
                doLast { println "pathcombClassPath\t${folder}\t${entries.asPath}" }
            }
        }
    }
}
"#;

/// The folder of the nearest settings, as for Gradle itself. A subproject needs no build file of its own.
pub fn root_of(module: &Path) -> Option<PathBuf> {
    let has = |folder: &Path, name: &str| {
        [name.to_owned(), format!("{name}.kts")].iter().any(|it| folder.join(it).is_file())
    };
    let settings = module.ancestors().find(|folder| has(folder, "settings.gradle"));
    settings.or(has(module, "build.gradle").then_some(module)).map(Path::to_owned)
}

pub fn class_paths(
    build: &Build,
    jdk: &Jdk,
    modules: &[PathBuf],
    announce: &dyn Fn(&str),
) -> Result<ClassPaths, FrontEndError> {
    let folder = Scratch::new().map_err(setup_error)?;
    let script = folder.path().join("class-path.gradle");
    fs::write(&script, INIT_SCRIPT)
        .map_err(|cause| setup_error(format!("cannot write {}: {cause}", script.display())))?;
    let mut arguments: Vec<&OsStr> =
        ["--quiet", "--no-daemon", "--console=plain", "--init-script"].map(OsStr::new).to_vec();
    arguments.extend([script.as_os_str(), TASK.as_ref()]);
    if let [module] = modules {
        arguments.extend(["--project-dir".as_ref(), module.as_os_str()]);
    }
    let class_path = |line: &str| {
        let (module, entries) = line.strip_prefix(TASK)?.strip_prefix('\t')?.split_once('\t')?;
        Some((module.into(), env::split_paths(entries).collect()))
    };
    Ok(build.run(jdk, &arguments, announce)?.lines().filter_map(class_path).collect())
}
