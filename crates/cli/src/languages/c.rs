//! C.

use std::path::Path;

use pathcomb_c::project::{self, Allowance, Passed, Plan, Planned, Request};
use pathcomb_c::{CFrontEnd, Checks, Clang, Settings, TypeHint};
use pathcomb_model::{Finding, Replayed};
use pathcomb_report::printable;

use super::{Comment, Examination, Language, Loader, Preparation, Target, Unit};
use crate::arguments::{CheckName, Toolchain};
use crate::failure::{Failure, note};

/// Each with the findings that stay unconfirmed without it.
const SANITIZERS: [(&str, &str, &str); 3] = [
    ("asan", "address", "memory errors and leaks"),
    ("ubsan", "undefined", "arithmetic errors"),
    ("msan", "memory", "uses of uninitialised values"),
];

pub struct C;

impl Language for C {
    fn name(&self) -> &'static str {
        "C"
    }

    fn file_kinds(&self) -> &'static str {
        "a C file (.c, .h, compile_commands.json)"
    }

    fn recognises_file(&self, file: &Path) -> bool {
        project::is_target(file)
    }

    fn holds_sources(&self, folder: &Path) -> bool {
        project::holds_sources(folder)
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn units(&self, targets: &[Target], preparation: &Preparation<'_>) -> Result<Vec<Unit>, Failure> {
        let Preparation { build, jobs, deadline, writes_tests, .. } = *preparation;
        let here = std::env::current_dir().unwrap_or_default();
        let mut passed = Passed::sort(&build.passed, &here).map_err(Failure::Setup)?;
        if preparation.compares && !writes_tests {
            // Two versions lie in two places, which is no difference.
            passed.compile_flags.push("-D__FILE__=\"source.c\"".into());
        }
        let hint = |hint: &super::TypeHint| TypeHint {
            function: hint.function.clone(),
            parameter: hint.parameter.clone(),
            ty: hint.ty.clone(),
        };
        let settings = Settings {
            checks: Checks {
                narrowing: build.checks.contains(&CheckName::Narrowing),
                unsigned: build.checks.contains(&CheckName::Unsigned),
                float_division: build.checks.contains(&CheckName::FloatDivision),
            },
            compile_flags: passed.compile_flags,
            link_flags: passed.link_flags,
            input_functions: build.input_functions.clone(),
            allocations_fail: !build.no_failing_allocations,
            writes_tests,
            rules: preparation.rules.clone(),
            compares: preparation.compares,
            type_hints: preparation.type_hints.iter().map(hint).collect(),
            ..settings(&build.toolchain)?
        };
        let request =
            |target: &Target| Request { path: target.place.clone(), selection: target.selection.clone() };
        let requests: Vec<Request> = targets.iter().map(request).collect();
        let plan = Plan::new(&settings, &requests, &passed.sources, Allowance { jobs, deadline })?;
        for text in &plan.notes {
            note(&format!("pathcomb: {}", printable(text)));
        }
        let unit = |planned: Planned| Unit {
            language: &C,
            file: planned.name.clone().into(),
            selection: planned.selection.clone(),
            is_implied: planned.is_implied,
            test_folder: None,
            load: loader(settings.clone(), planned),
        };
        Ok(plan.entries.into_iter().map(unit).collect())
    }

    fn replay(&self, finding: &Finding, toolchain: &Toolchain) -> Result<Replayed, Failure> {
        Ok(pathcomb_c::replay(&settings(toolchain)?, finding)?)
    }

    fn examine(&self, toolchain: &Toolchain) -> Examination {
        let clang = Clang::find(toolchain.clang.as_deref()).map_err(|error| error.to_string());
        let runtime = |clang: &Clang, (label, name, findings)| {
            let advice = format!(
                "without it, {findings} stay unconfirmed: `apt install libclang-rt-{}-dev`, `dnf install compiler-rt`",
                clang.version()
            );
            (
                label,
                pathcomb_c::has_sanitizer(clang, name).then(|| format!("-fsanitize={name}")).ok_or(advice),
            )
        };
        let extras = clang.iter().flat_map(|clang| SANITIZERS.map(|it| runtime(clang, it))).collect();
        let clang = clang.map(|clang| format!("clang {} at {}", clang.version(), clang.path().display()));
        Examination { is_chosen: toolchain.clang.is_some(), needs: vec![("clang", clang)], extras }
    }

    /// The command at the top names the file, and perhaps the folder of its inputs.
    fn renamed(&self, text: &str, old: &str, new: &str) -> String {
        let (first_line, rest) = text.split_at(text.find('\n').unwrap_or(0));
        let rename = |text: String, end| text.replacen(&format!("{old}{end}"), &format!("{new}{end}"), 1);
        first_line.to_owned() + &[".c ", "_inputs "].into_iter().fold(rest.to_owned(), rename)
    }

    fn comment(&self) -> Comment {
        ("/* ", " */")
    }
}

fn settings(toolchain: &Toolchain) -> Result<Settings, Failure> {
    let clang = Clang::find(toolchain.clang.as_deref()).map_err(|error| Failure::Setup(error.to_string()))?;
    Ok(Settings::new(clang, toolchain.sandbox()?))
}

fn loader(settings: Settings, planned: Planned) -> Loader {
    Box::new(move |_deadline| {
        Ok(Box::new(CFrontEnd::load(&settings, planned.link(&settings)?, planned.selection.as_deref())?))
    })
}
