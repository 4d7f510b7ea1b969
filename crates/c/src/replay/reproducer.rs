//! A small program that shows one finding.

use std::path::Path;

use pathcomb_c_code::{CType, KLEE_HEADER};
use pathcomb_c_machine::Transcript;
use pathcomb_model::{DataFile, FindingKind, Reproducer, SourceFile};

use super::detector::{Detector, options};
use super::process::is_plain_path;
use super::{Native, Parts, source_file};
use crate::discover::kinds::Kinds;
use crate::plan::Script;
use crate::rules::record;
use crate::source::{
    Amendments, Document, Files, Interception, Prelude, Stubs, Style, Variables, Writer, command, entry,
    literal,
};

const PROGRAM: &str = "reproducer";
const KLEE_FOLDER: &str = "include";
/// Warnings would hide the report, and newer clangs take some for errors.
const QUIET: [&str; 2] = ["-w", "-Wno-everything"];
/// The flags whose next word is a path.
const PATH_FLAGS: [&str; 7] =
    ["-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros", "-isysroot"];
/// How many results of a stub a summary shows.
const MAX_SHOWN: usize = 12;

/// The statements that lead to a failure. None if the case cannot be written in C.
pub fn provoke(
    document: &mut Document<'_>,
    script: &Script<'_>,
    transcript: &Transcript,
    kind: FindingKind,
    files: Files,
) -> Option<Vec<String>> {
    let (code, are_roots) = (document.code, kind == FindingKind::Leak && files != Files::Given);
    let variables = Variables::new(code, document.vocabulary, script, Style::Exact { are_roots });
    let statements = Writer::new(document, script, transcript, &variables).statements()?;
    let mut stubs = Stubs::new(document, transcript, files);
    if let Some(fault) = transcript.fault.as_ref().filter(|_| files != Files::Given) {
        stubs.expose(document, transcript, fault);
    }
    if kind == FindingKind::Rule {
        stubs.first.extend(match files {
            Files::Given => vec!["/* These calls break a rule. Only pathcomb watches them. */".to_owned()],
            _ => record(document, document.watching?, transcript)?,
        });
    }
    let (last, result) = (script.calls.last()?, variables.results.last()?);
    let result_type = code.function(last.function).signature.as_ref()?.result;
    let ty = code.plain(result_type);
    let call = match kind {
        _ if *ty == CType::Void || last.result_into.is_some() => vec![statements.keeping_result],
        FindingKind::Uninitialized if !matches!(ty, CType::Record { .. } | CType::Float { .. }) => {
            vec![statements.keeping_result, format!("$use_value(&{result}, sizeof {result});")]
        }
        // A test file must build without warnings.
        _ if files == Files::Given => vec![format!("{};", statements.call)],
        // Even at -O0, clang drops a call of a `pure` function whose result is unused.
        _ => vec![statements.keeping_result],
    };
    Some([stubs.first, statements.setup, stubs.last, call].concat())
}

impl Native<'_> {
    /// What a program is built from that has `file` in place of the first unit.
    pub(super) fn parts(&self, file: String, sanitizing: &[String], link_flags: Vec<String>) -> Parts {
        let mut sources: Vec<SourceFile> = self.project.units.iter().map(source_file).collect();
        for source in &mut sources {
            source
                .flags
                .extend(["-g"].into_iter().chain(QUIET).map(str::to_owned).chain(sanitizing.to_vec()));
            // Only there do some processors round a product and a sum at once.
            source.flags.extend(cfg!(target_arch = "aarch64").then(|| "-ffp-contract=off".to_owned()));
        }
        sources[0].file = file;
        sources[0].flags.extend(["-iquote", "."].map(str::to_owned));
        let sanitizers = sanitizing.iter().filter(|flag| flag.starts_with("-fsanitize=")).cloned();
        Parts {
            sources,
            link_flags: sanitizers
                .chain(link_flags)
                .chain(self.link_flags())
                .chain(["-lm".to_owned()])
                .collect(),
        }
    }

    pub(super) fn prelude(&self) -> Prelude {
        Prelude::new(&self.project.code, &self.vocabulary, &[source_file(&self.project.units[0]).file])
    }

    fn file_name(&self) -> String {
        let is_taken =
            self.project.code.files.iter().any(|file| file.file_stem().is_some_and(|stem| stem == PROGRAM));
        format!("{PROGRAM}{}.c", if is_taken { "_main" } else { "" })
    }

    /// Files can be real ones if their names are harmless and nothing is written.
    pub fn files(&self, transcript: &Transcript) -> Files {
        let own = [PROGRAM, &self.file_name(), KLEE_FOLDER, Reproducer::STDIN, Reproducer::SCRIPT];
        let is_harmless = |name: &[u8]| {
            is_plain_path(name)
                && !name.contains(&b'/')
                && !name.starts_with(b".")
                && !name.ends_with(b".c")
                && !name.ends_with(b".h")
                && !own.iter().any(|own| own.as_bytes() == name)
        };
        let are_real =
            transcript.effect.is_none() && transcript.files.iter().all(|(name, _)| is_harmless(name));
        if are_real { Files::Real } else { Files::OnlyStdin }
    }

    /// A reproducer with just its input.
    pub fn input(&self, script: &Script<'_>, transcript: &Transcript, is_program: bool) -> Reproducer {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let file = |(name, bytes): &(Vec<u8>, Option<Vec<u8>>)| {
            Some(DataFile { name: text(name), bytes: bytes.clone()?.into() })
        };
        let variable = |(name, value): &(Vec<u8>, Option<Vec<u8>>)| Some((text(name), value.clone()?.into()));
        let arguments = if is_program { script.program_arguments() } else { Vec::new() };
        let mut summary = Vec::from_iter((!arguments.is_empty()).then(|| {
            format!(
                "arguments: {}",
                Vec::from_iter(arguments.iter().map(|it| literal::excerpt(it))).join(" ")
            )
        }));
        summary.extend(surroundings(&self.document(Interception::Linker), transcript));
        if !is_program {
            let mut document = self.document(Interception::Linker);
            let variables =
                Variables::new(document.code, &self.vocabulary, script, Style::Plain { freed: &[] });
            summary.extend(
                Writer::new(&mut document, script, transcript, &variables).summary().unwrap_or_default(),
            );
        }
        Reproducer {
            language: "c".to_owned(),
            name: self.file_name(),
            summary,
            stdin: transcript.stdin.clone().into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            environment: transcript.environment.iter().filter_map(variable).collect(),
            files: transcript
                .files
                .iter()
                .filter(|_| self.files(transcript) == Files::Real)
                .filter_map(file)
                .collect(),
            ..Reproducer::default()
        }
    }

    /// Adds the code to a reproducer, and how to build it.
    pub fn complete(
        &self,
        reproducer: &mut Reproducer,
        (kind, title): (FindingKind, &str),
        script: &Script<'_>,
        transcript: &Transcript,
        detector: &Detector,
        amendments: &Amendments,
    ) {
        let (mut document, prelude) = (self.document(Interception::Linker), self.prelude());
        let Some(mut statements) = provoke(&mut document, script, transcript, kind, self.files(transcript))
        else {
            return;
        };
        statements.push("return 0;".to_owned());
        let link_flags = [document.link_flags(), amendments.link_flags()].concat();
        let parts = self.parts(reproducer.name.clone(), &detector.flags(false), link_flags);
        reproducer.commands = self.commands(&parts);
        let variable =
            options(kind).filter(|_| !detector.is_plain()).map(|(name, value)| format!("{name}={value} "));
        let stdin = if reproducer.stdin.is_empty() { "/dev/null" } else { Reproducer::STDIN };
        reproducer.commands.push(format!("{}./{PROGRAM} < {stdin}", variable.unwrap_or_default()));
        if self.vocabulary.includes_klee {
            reproducer
                .files
                .push(DataFile { name: format!("{KLEE_FOLDER}/klee/klee.h"), bytes: KLEE_HEADER.into() });
        }
        let title = literal::remark(title);
        let commands: String = reproducer
            .commands
            .iter()
            .map(|command| format!(" *     {}\n", literal::remark(command)))
            .collect();
        let head = format!("/* {title}\n *\n * To build and run it:\n *\n{commands} */\n");
        reproducer.code = document
            .render(&head, &prelude, amendments, &entry(&document, &prelude, "void", &statements))
            .text;
        let mut sources = parts.sources.into_iter();
        reproducer.flags = sources.next().unwrap_or_default().flags;
        (reproducer.sources, reproducer.link_flags) = (sources.collect(), parts.link_flags);
    }

    /// They work in any folder. It is one, unless the files have different flags.
    fn commands(&self, parts: &Parts) -> Vec<String> {
        let here = std::env::current_dir().unwrap_or_default();
        let whole = |path: &str| {
            Path::new(&here).join(path).components().collect::<std::path::PathBuf>().display().to_string()
        };
        let start = |flags: &[String]| {
            let mut words = vec![self.settings.clang.path().display().to_string()];
            for flag in flags {
                let follows_flag = words.last().is_some_and(|last| PATH_FLAGS.contains(&last.as_str()));
                words.push(match flag.strip_prefix("-I") {
                    Some(path) if path.starts_with('.') => format!("-I{}", whole(path)),
                    _ if follows_flag && flag.starts_with('.') => whole(flag),
                    _ => flag.clone(),
                });
            }
            words.extend(
                ["-idirafter", KLEE_FOLDER]
                    .into_iter()
                    .filter(|_| self.vocabulary.includes_klee)
                    .map(str::to_owned),
            );
            words
        };
        let (own, mut commands) = (&parts.sources[0], Vec::new());
        let mut last = [start(&own.flags), vec![own.file.clone()]].concat();
        for (source, number) in parts.sources[1..].iter().zip(1..) {
            if own.flags.starts_with(&source.flags)
                && own.flags.len() == source.flags.len() + 2
                && source.file.ends_with(".c")
            {
                last.push(whole(&source.file));
                continue;
            }
            let object = format!("{PROGRAM}{number}.o");
            let rest = ["-c", "-x", "c", &whole(&source.file), "-o", &object].map(str::to_owned);
            commands.push(command(start(&source.flags).iter().chain(&rest)));
            last.push(object);
        }
        last.extend(parts.link_flags.iter().filter(|flag| !flag.starts_with("-fsanitize=")).cloned());
        commands.push(command(last.iter().chain(&["-o".to_owned(), PROGRAM.to_owned()])));
        commands
    }
}

/// What a run got from its surroundings, a line for each.
fn surroundings(document: &Document<'_>, transcript: &Transcript) -> Vec<String> {
    let or =
        |bytes: &Option<Vec<u8>>, absent: &str| bytes.as_deref().map_or(absent.to_owned(), literal::excerpt);
    let mut lines = Vec::from_iter(
        (!transcript.stdin.is_empty()).then(|| format!("stdin: {}", literal::excerpt(&transcript.stdin))),
    );
    lines.extend(
        transcript
            .files
            .iter()
            .map(|(name, bytes)| format!("file {}: {}", literal::excerpt(name), or(bytes, "missing"))),
    );
    lines.extend(
        (transcript.environment.iter())
            .map(|(name, value)| format!("${}: {}", String::from_utf8_lossy(name), or(value, "not set"))),
    );
    lines.extend(
        transcript
            .received
            .iter()
            .take(MAX_SHOWN)
            .map(|bytes| format!("received: {}", or(bytes, "an error"))),
    );
    lines.extend(
        transcript.marked.iter().take(MAX_SHOWN).map(|(name, bytes)| format!("{name}: {}", marked(bytes))),
    );
    for (name, values) in &transcript.returns {
        let more = if values.len() > MAX_SHOWN { ", ..." } else { "" };
        let shown = Stubs::results(document.code, name, &values[..values.len().min(MAX_SHOWN)]);
        lines.push(format!("{name} returns: {}{more}", shown.join(", ")));
    }
    lines.extend(
        transcript
            .failed_calls
            .iter()
            .take(MAX_SHOWN)
            .map(|(name, number)| format!("call {number} of {name} fails")),
    );
    lines
}

/// An object that a harness made symbolic has no type, but most of these sizes are an integer's.
fn marked(bytes: &[u8]) -> String {
    match (bytes.try_into().map(i32::from_le_bytes), bytes.try_into().map(i64::from_le_bytes)) {
        (Ok(number), _) => format!("{number} ({})", literal::excerpt(bytes)),
        (_, Ok(number)) => format!("{number} ({})", literal::excerpt(bytes)),
        _ => literal::excerpt(bytes),
    }
}
