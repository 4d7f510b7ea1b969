//! The text of JUnit 5 tests and of reproducers.

mod body;
mod call;
mod checks;
mod fixture;
pub(crate) mod literal;
mod locals;
mod naming;
mod spelling;
mod stand_in;
mod test;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use pathcomb_jvm_script::Script;

use self::body::{Body, Throws};
use self::fixture::Resets;
use self::naming::Title;
use self::spelling::Spelling;
pub use self::test::Draft;
use self::test::{PRINTED, Test};
use crate::discover::Library;
use crate::replay::views::Views;

pub const JUNIT: &str = "org.junit.jupiter.api";
pub const SIGNATURE: &str = "written by pathcomb";
const MAX_WIDTH: usize = 120;
const INDENT: &str = "    ";

/// What all the versions of one file of tests share.
pub struct Sheet<'a> {
    pub library: &'a Library,
    pub views: &'a Views<'a>,
    /// The class of the tests.
    pub class: &'a str,
    /// The comment that goes first.
    pub licence: Option<&'a str>,
    pub resets_statics: bool,
}

#[derive(Debug, Default)]
pub struct Written {
    pub text: String,
    pub tests: Vec<WrittenTest>,
    /// The key of the check on each line that has one.
    pub checks: BTreeMap<u32, String>,
    pub resets_statics: bool,
    /// The methods that JUnit would call around the tests.
    pub before_all: Vec<&'static str>,
    pub before_each: Vec<&'static str>,
    pub after_each: Vec<&'static str>,
}

#[derive(Debug)]
pub struct WrittenTest {
    pub name: String,
    /// Drafts that come out alike are one test.
    pub drafts: Vec<usize>,
    pub lines: Range<u32>,
    pub is_disabled: bool,
}

impl Written {
    pub fn name_of(&self, draft: usize) -> Option<&str> {
        self.tests.iter().find(|test| test.drafts.contains(&draft)).map(|test| &*test.name)
    }
}

/// The lines of a class's members, each with the key of its check.
#[derive(Default)]
struct Page(Vec<(String, Option<String>)>);

impl Page {
    fn add(&mut self, depth: usize, text: &str, check: Option<&String>) {
        for line in text.split('\n').flat_map(|line| wrapped(&(INDENT.repeat(depth) + line))) {
            self.0.push((line.trim_end().to_owned(), check.cloned()));
        }
    }

    fn begin_member(&mut self) {
        if !self.0.is_empty() {
            self.add(0, "", None);
        }
    }

    fn add_test(&mut self, spelling: &Spelling<'_>, name: &str, draft: &Draft, test: &Test) {
        self.add(1, &spelling.annotation("Test"), None);
        if let Some(bug) = &draft.bug {
            let file = bug.file.rsplit('/').next().unwrap_or_default();
            let reason = literal::quoted(&format!("Bug at {file}:{}: {}", bug.line, bug.message));
            self.add(1, &format!("{}({reason})", spelling.annotation("Disabled")), None);
        }
        let throws = match test.throws {
            Throws::Nothing => "",
            Throws::Exception => " throws Exception",
            Throws::Throwable => " throws Throwable",
        };
        self.add(1, &format!("void {name}(){throws} {{"), None);
        for (at, line) in test.lines.iter().enumerate() {
            if at > 0 && test.parts.contains(&at) && test.lines.len() > 3 {
                self.add(0, "", None);
            }
            self.add(2, &line.text, line.check.as_ref());
        }
        self.add(1, "}", None);
    }
}

impl Sheet<'_> {
    /// The drafts that are errors are left out.
    pub fn write(&self, drafts: &[Result<Draft, String>]) -> Written {
        let spelling = Spelling::new(self.library);
        let mut tests: Vec<(&Draft, Test, Vec<usize>)> = Vec::new();
        for (at, draft) in drafts.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref().ok()?))) {
            let test = draft.write(&spelling, self.views);
            match tests.iter_mut().find(|other| other.1 == test && other.0.bug == draft.bug) {
                Some(other) => other.2.push(at),
                None => tests.push((draft, test, vec![at])),
            }
        }
        tests.sort_by_key(|(draft, test, _)| {
            (draft.line, draft.bug.is_some(), draft.observation.thrown.is_some(), test.parts[0])
        });
        let (mut written, mut page) = (Written::default(), Page::default());
        for member in self.fixtures(&spelling, &tests, &mut written) {
            page.begin_member();
            page.add(1, &member, None);
        }
        let titles: Vec<Title> =
            tests.iter().map(|(draft, test, _)| Title::of(self.library, draft, test)).collect();
        for ((draft, test, drafts), name) in tests.into_iter().zip(naming::distinguish(&titles)) {
            page.begin_member();
            let start = page.0.len() as u32;
            page.add_test(&spelling, &name, draft, &test);
            let lines = start..page.0.len() as u32;
            written.tests.push(WrittenTest { name, drafts, lines, is_disabled: draft.bug.is_some() });
        }

        let members: String = page.0.iter().map(|(line, _)| format!("{line}\n")).collect();
        let subject = self.library.own.first().map(|class| class.name.replace('/', ".")).unwrap_or_default();
        let subject: String = subject.chars().filter(|it| !it.is_control() && *it != '\\').collect();
        let head = format!(
            "{}// Tests of {subject}, {SIGNATURE}. They record what the code does, not what it should do.\n{}class {} {{\n",
            self.licence.map(|text| format!("{text}\n\n")).unwrap_or_default(),
            spelling.header(&members),
            self.class.rsplit('/').next().unwrap_or_default()
        );
        let first = head.lines().count() as u32 + 1;
        written.tests.iter_mut().for_each(|it| it.lines = it.lines.start + first..it.lines.end + first);
        written.checks =
            (first..).zip(page.0).filter_map(|(number, (_, check))| Some((number, check?))).collect();
        Written { text: literal::ascii(&format!("{head}{members}}}\n")), ..written }
    }

    fn fixtures(
        &self,
        spelling: &Spelling<'_>,
        tests: &[(&Draft, Test, Vec<usize>)],
        written: &mut Written,
    ) -> Vec<String> {
        let changes = tests.iter().flat_map(|it| &it.0.observation.changes).filter(|_| self.resets_statics);
        let resets = Resets::of(spelling, changes.collect());
        let reads =
            tests.iter().flat_map(|it| &it.1.lines).any(|line| line.text.starts_with("System.setIn("));
        let prints = tests.iter().any(|it| it.1.has_check(|key| key == PRINTED));
        written.resets_statics = !resets.is_empty();
        written.before_all.extend(resets.saves_state().then_some(fixture::SAVE));
        written.before_each.extend(written.resets_statics.then_some(fixture::RESET));
        written.after_each.extend((reads || prints).then_some(fixture::RESTORE));
        written.after_each.extend(written.resets_statics.then_some(fixture::RESET));
        let mut members = [resets.members(), fixture::streams(spelling, reads, prints)].concat();
        // Fields, then what JUnit calls, then helpers.
        members.sort_by_key(|member| (!member.ends_with(';'), !member.starts_with('@')));
        members
    }
}

/// A long line, broken after commas or an `=`: the outermost that leaves a line reasonably full.
fn wrapped(line: &str) -> Vec<String> {
    let indent = " ".repeat(line.len() - line.trim_start().len() + 2 * INDENT.len());
    let (mut lines, mut rest) = (Vec::new(), line.to_owned());
    while rest.len() > MAX_WIDTH {
        let code = literal::outside_literals(&rest);
        let depth = |at: usize| {
            code[..at]
                .matches(['(', '{', '<'])
                .count()
                .saturating_sub(code[..at].matches([')', '}', '>']).count())
        };
        let assignment = code.find(" = ").map(|at| at + 1);
        let commas = code.match_indices(", ").map(|(at, _)| at).filter(|&at| Some(at) > assignment);
        let fitting = assignment.into_iter().chain(commas.clone()).take_while(|&at| at < MAX_WIDTH);
        let best = fitting.min_by_key(|&at| (at < MAX_WIDTH / 3, depth(at), MAX_WIDTH - at));
        let Some(at) = best.or(commas.into_iter().next()) else { break };
        lines.push(rest[..=at].to_owned());
        rest = format!("{indent}{}", &rest[at + 2..]);
    }
    lines.push(rest);
    lines
}

/// The package, the imports and the statements that run a script.
pub fn reproducer(library: &Library, script: &Script) -> String {
    let spelling = Spelling::new(library);
    let mut body = Body::new(&spelling, script, false);
    body.write(script.statements.len(), &BTreeSet::new());
    let statements: Vec<&str> = body.lines.iter().map(|line| &*line.text).collect();
    let statements = statements.join("\n");
    spelling.header(&statements) + &statements
}

/// A reproducer inside a class.
pub struct Runnable {
    /// With dots.
    pub class: String,
    pub text: String,
}

impl Runnable {
    pub const METHOD: &str = "run";
    const CLASS: &str = "PathcombReproducer";

    pub fn of(code: &str) -> Runnable {
        let is_header =
            |line: &&str| line.is_empty() || line.starts_with("package ") || line.starts_with("import ");
        let header: Vec<&str> = code.lines().take_while(is_header).collect();
        let statements: Vec<&str> = code.lines().skip(header.len()).collect();
        let package = header.iter().find_map(|line| line.strip_prefix("package ")?.strip_suffix(';'));
        let (class, method) = (Runnable::CLASS, Runnable::METHOD);
        Runnable {
            class: package.map_or(class.to_owned(), |package| format!("{package}.{class}")),
            text: format!(
                "{}\nclass {class} {{\nvoid {method}() throws Throwable {{\n{}\n}}\n}}\n",
                header.join("\n"),
                statements.join("\n")
            ),
        }
    }
}
