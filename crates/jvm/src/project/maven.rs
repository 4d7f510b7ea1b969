//! Maven.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use pathcomb_model::FrontEndError;

use super::build_tool::{Build, ClassPaths};
use super::folder;
use crate::Jdk;

/// Where each module's dependencies are listed, within its folder.
const LISTING: &str = "target/pathcomb-class-path.txt";
/// Plugins that add nothing to the classes. They take time, refuse work in progress, or reformat the user's sources.
const SKIPPED: [&str; 12] = [
    "-Drat.skip",
    "-Dlicense.skip",
    "-Dcheckstyle.skip",
    "-Dpmd.skip",
    "-Dcpd.skip",
    "-Dspotbugs.skip",
    "-Dspotless.apply.skip",
    "-Dspotless.check.skip",
    "-Dfmt.skip",
    "-Dformatter.skip",
    "-Dimpsort.skip",
    "-Dspring-javaformat.skip",
];
/// These fail outside a repository, where a revision is checked out.
const NEED_GIT: [&str; 2] = ["-Dmaven.gitcommitid.skip", "-Dmaven.buildNumber.skip"];

/// The outermost project that has the module among its modules, directly or not.
pub fn root_of(module: &Path) -> Option<PathBuf> {
    let mut root = module.join("pom.xml").is_file().then_some(module)?;
    for folder in module.ancestors().skip(1) {
        if modules(folder).iter().any(|listed| listed == root) {
            root = folder;
        }
    }
    Some(root.to_owned())
}

pub fn uncommented(pom: &str) -> String {
    let mut parts = pom.split("<!--");
    let first = parts.next();
    first.into_iter().chain(parts.filter_map(|part| Some(part.split_once("-->")?.1))).collect()
}

fn modules(folder: &Path) -> Vec<PathBuf> {
    let bytes = fs::read(folder.join("pom.xml")).unwrap_or_default();
    let text = uncommented(&String::from_utf8_lossy(&bytes));
    let names = text.split("<module>").skip(1).chain(text.split("<subproject>").skip(1));
    let names = names.filter_map(|part| Some(part.split_once('<')?.0.trim().trim_end_matches("/pom.xml")));
    names.filter_map(|name| folder.join(name).canonicalize().ok()).collect()
}

pub fn class_paths(
    build: &Build,
    jdk: &Jdk,
    modules: &[PathBuf],
    announce: &dyn Fn(&str),
) -> Result<ClassPaths, FrontEndError> {
    let output = format!("-Dmdep.outputFile={LISTING}");
    // In one session, a module that another needs is found in its own folder and need not be installed.
    let mut arguments =
        vec!["-B", "-q", "-Dstyle.color=never", "compile", "dependency:build-classpath", &output];
    arguments.push("-Dmdep.regenerateFile=true");
    arguments.extend(SKIPPED);
    if !build.root.ancestors().any(|folder| folder.join(".git").exists()) {
        arguments.extend(NEED_GIT);
    }
    let names = modules.iter().filter_map(|module| module.strip_prefix(&build.root).ok());
    let names: Vec<_> = names.map(|name| name.to_string_lossy()).collect();
    let chosen = names.join(",");
    if names.iter().all(|name| !name.is_empty()) {
        arguments.extend(["--also-make", "--projects", &chosen]);
    }
    let ran = build.run(jdk, &arguments.into_iter().map(OsStr::new).collect::<Vec<_>>(), announce);
    let class_path = |module: &PathBuf| {
        let listed = fs::read_to_string(module.join(LISTING)).unwrap_or_default();
        (
            module.clone(),
            [module.join("target/classes")].into_iter().chain(env::split_paths(listed.trim())).collect(),
        )
    };
    let found = modules.iter().map(class_path).collect();
    for pom in folder::files(&build.root, &|file| file.ends_with("pom.xml")) {
        _ = fs::remove_file(pom.with_file_name(LISTING));
    }
    ran.map(|_| found)
}
