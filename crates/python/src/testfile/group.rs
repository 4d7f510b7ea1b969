//! Gathers like tests into parametrized functions, and names and defines the functions.

use std::collections::{BTreeSet, HashSet};

use pathcomb_model::{Finding, Program};

use super::body::{self, Body};
use super::naming::Behaviour;
use super::state::Unchanged;
use super::{Definitions, Draft, naming};
use crate::source::{Bracket, Expr, Locals, Names, Stmt, print, snake_case};

/// Fewer read better as functions of their own, unless those would have the same name.
const FEWEST_ROWS: usize = 3;
const MOST_COLUMNS: usize = 6;
/// What a line has room for.
const LONGEST_REASON: usize = 74;

pub struct Test<'a> {
    /// Its place among the drafts.
    index: usize,
    pub draft: &'a Draft<'a>,
    body: Body,
    /// The body without the values that could be parameters.
    template: Body,
    /// Those values, each with its name.
    slots: Vec<(String, Expr)>,
    /// The start of its name.
    subject: String,
    behaviour: Behaviour,
}

/// Gives `replace` each slot in turn.
fn edit_slots(body: &mut Body, mut replace: impl FnMut(&str, &Expr) -> Expr) {
    for statement in &mut body.statements {
        statement.edit(&mut |part| {
            if let Expr::Slot(name, value) = part {
                *part = replace(name, value);
            }
        });
    }
}

impl<'a> Test<'a> {
    pub fn of(
        index: usize,
        draft: &'a Draft<'a>,
        program: &Program,
        module: &str,
        unchanged: &Unchanged,
        names: &mut Names,
    ) -> Option<Test<'a>> {
        let body = body::of_test(draft, module, unchanged, names)?;
        let (mut template, mut slots) = (body.clone(), Vec::new());
        edit_slots(&mut template, |name, value| {
            slots.push((name.to_owned(), value.clone()));
            Expr::atom("")
        });
        let target = program.targets.get(draft.case.target).map_or("", |target| &target.name);
        let target = snake_case(target.strip_suffix(".__init__").unwrap_or(target));
        let (subject, mut behaviour) = (format!("test_{target}"), naming::behaviour(draft));
        if unchanged.output && behaviour.particular.as_deref() == Some("returns_none") {
            behaviour.particular = Some("prints_nothing".into());
        }
        Some(Test { index, draft, body, template, slots, subject, behaviour })
    }

    /// Simple tests come first.
    pub fn size(&self) -> (usize, usize) {
        (self.draft.script.steps.len(), print::block(&self.body.statements, 0).len())
    }

    fn is_like(&self, other: &Test<'a>) -> bool {
        let is_sociable = |test: &Test<'_>| {
            let row = Expr::Group(Bracket::Tuple, test.slots.iter().map(|slot| slot.1.clone()).collect());
            !test.draft.is_cautious && test.draft.runs && print::layout(&row, 8, 8, 1).lines().count() == 1
        };
        let complaint = |test: &Test<'a>| test.draft.bug.map(|finding| &finding.message);
        self.draft.case.target == other.draft.case.target
            && complaint(self) == complaint(other)
            && self.template == other.template
            && (self.body == other.body || (is_sociable(self) && is_sociable(other)))
    }
}

/// One function of the file.
struct Function<'t, 'a> {
    /// Each row holds the tests that have the very same body.
    rows: Vec<Vec<&'t Test<'a>>>,
    /// The slots whose values differ between rows. Those that are equal in every row share a column.
    columns: Vec<Vec<usize>>,
}

impl<'t, 'a> Function<'t, 'a> {
    fn new(rows: Vec<Vec<&'t Test<'a>>>) -> Function<'t, 'a> {
        let slots = &rows[0][0].slots;
        let values = |slot: usize| rows.iter().map(move |row| &row[0].slots[slot].1);
        let mut columns: Vec<Vec<usize>> = Vec::new();
        for slot in (0..slots.len()).filter(|&slot| values(slot).any(|value| *value != slots[slot].1)) {
            let is_twin = |column: &&mut Vec<usize>| {
                values(slot).eq(values(column[0]))
                    && values(slot).all(|value| !value.is_mutable())
                    && slots[slot].0.starts_with("expected_")
            };
            match columns.iter_mut().find(is_twin) {
                Some(column) => column.push(slot),
                None => columns.push(vec![slot]),
            }
        }
        columns.sort_by_key(|column| slots[column[0]].0 == "message");
        Function { columns, rows }
    }

    fn first(&self) -> &'t Test<'a> {
        self.rows[0][0]
    }

    /// What all the rows do, if there are words for it.
    fn behaviour(&self) -> Option<&'t String> {
        let all = || self.rows.iter().map(|row| &row[0].behaviour);
        let fits_all = |words: &&String| {
            all().all(|it| it.particular.as_ref() == Some(words) || it.general.as_ref() == Some(words))
        };
        all().filter_map(|it| it.particular.as_ref()).find(fits_all)
    }

    /// Failing that, a table is named for the inputs that it varies.
    fn title(&self) -> String {
        let test = self.first();
        let varied: Vec<String> = (self.columns.iter().map(|column| &test.slots[column[0]].0))
            .filter(|name| !name.starts_with("expected") && !["length", "message"].contains(&name.as_str()))
            .map(|name| snake_case(name.trim_start_matches(body::CHANGED)))
            .collect();
        match (self.behaviour(), &varied[..]) {
            (Some(behaviour), _) => format!("{}_{behaviour}", test.subject),
            (None, [only]) => format!("{}_by_{only}", test.subject),
            (None, [first, second]) if first != second => format!("{}_by_{first}_and_{second}", test.subject),
            (None, _) => test.subject.clone(),
        }
    }

    /// The phrases that are true of every row.
    fn circumstances(&self, program: &Program) -> Vec<String> {
        let mut all = self.rows.iter().map(|row| naming::circumstances(row[0].draft, program));
        let first = all.next().unwrap_or_default();
        all.fold(first, |shared, next| shared.into_iter().filter(|phrase| next.contains(phrase)).collect())
    }

    /// The body with parameters for the values that differ, and their names.
    fn parametrized(&self, names: &mut Names) -> (Body, Vec<String>) {
        let test = self.first();
        let mut body = test.body.clone();
        let (mut locals, mut parameters) = (Locals::default(), Vec::new());
        for column in &self.columns {
            let is_taken = |name: &String| body.statements.iter().any(|it| it.mentions(name) > 0);
            let hint = &test.slots[column[0]].0;
            parameters.extend(std::iter::repeat_with(|| locals.fresh(hint, names)).find(|it| !is_taken(it)));
        }
        let mut slot = 0;
        edit_slots(&mut body, |name, value| {
            slot += 1;
            match self.columns.iter().position(|column| column.contains(&(slot - 1))) {
                Some(at) if name.starts_with(body::CHANGED) => Expr::name(&parameters[at]).method("copy", []),
                Some(at) => Expr::name(&parameters[at]),
                None => value.clone(),
            }
        });
        // A variable that only holds a parameter gives that its name.
        body.statements.retain(|statement| {
            let Stmt::Assign(Expr::Name(variable), "=", Expr::Name(value)) = statement else { return true };
            parameters.iter_mut().find(|it| *it == value).map(|it| it.clone_from(variable)).is_none()
        });
        (body, parameters)
    }

    fn define(&self, name: &str, names: &mut Names, definitions: &mut Definitions) {
        let test = self.first();
        let (body, mut parameters) = self.parametrized(names);
        let failure = test.draft.seen.failure.as_ref().filter(|_| test.draft.bug.is_some());
        let raises = failure.map(|raised| names.symbol(&raised.ty).keyword("raises"));
        let mut mark = |name: &str, arguments: Vec<Expr>| {
            names.module("pytest").attribute("mark").method(name, arguments)
        };
        let mut decorators = Vec::new();
        if let Some(finding) = test.draft.bug {
            let lines = self.rows.iter().flatten().filter_map(|test| Some(test.draft.bug?.line)).collect();
            let options = [
                raises.unwrap_or_else(|| Expr::boolean(false).keyword("run")),
                Expr::boolean(true).keyword("strict"),
                Expr::text(&reason(finding, &lines, test.draft)).keyword("reason"),
            ];
            decorators.push(mark("xfail", options.into()));
        }
        if body.has_stray_warnings {
            decorators.push(mark("filterwarnings", vec![Expr::text("ignore")]));
        }
        if !parameters.is_empty() {
            let together = |mut values: Vec<Expr>| {
                if values.len() == 1 { values.remove(0) } else { Expr::Group(Bracket::Tuple, values) }
            };
            let row = |row: &Vec<&Test<'_>>| {
                together(self.columns.iter().map(|column| row[0].slots[column[0]].1.clone()).collect())
            };
            let rows = self.rows.iter().map(row).collect();
            let table =
                if parameters.len() == 1 { Expr::Group(Bracket::List, rows) } else { Expr::Table(rows) };
            let heading = together(parameters.iter().map(|name| Expr::text(name)).collect());
            decorators.push(mark("parametrize", vec![heading, table]));
        }
        parameters.extend(body.fixtures.iter().cloned());
        definitions.function(decorators, name, &parameters, "", &body.statements);
    }
}

/// The marker names the exception already, but the message of a `KeyError` is only the key.
fn reason(finding: &Finding, lines: &BTreeSet<u32>, draft: &Draft<'_>) -> String {
    let prefix = draft
        .seen
        .failure
        .as_ref()
        .filter(|raised| raised.name != "KeyError")
        .map(|raised| format!("{}: ", raised.name))
        .unwrap_or_default();
    let message = finding.message.strip_prefix(&prefix).unwrap_or(&finding.message);
    let numbers: Vec<String> = lines.iter().map(u32::to_string).collect();
    let crosses_files = finding.stack.iter().any(|frame| frame.file != finding.file);
    let file = finding.file.rsplit('/').next().filter(|_| crosses_files).map(|name| format!("{name}, "));
    let whole = format!(
        "{}line{} {}: {message}",
        file.unwrap_or_default(),
        if lines.len() > 1 { "s" } else { "" },
        numbers.join(", ")
    );
    if whole.chars().count() <= LONGEST_REASON {
        return whole;
    }
    let start: String = whole.chars().take(LONGEST_REASON - "...".len()).collect();
    format!("{}...", start.rsplit_once(' ').map_or(start.as_str(), |parts| parts.0))
}

fn functions<'t, 'a>(tests: &'t [Test<'a>]) -> Vec<Function<'t, 'a>> {
    let mut families: Vec<Vec<Vec<&Test<'_>>>> = Vec::new();
    for test in tests {
        match families.iter_mut().find(|rows| rows[0][0].is_like(test)) {
            None => families.push(vec![vec![test]]),
            Some(rows) => match rows.iter_mut().find(|row| row[0].body == test.body) {
                Some(row) => row.push(test),
                None => rows.push(vec![test]),
            },
        }
    }
    let mut functions = Vec::new();
    for together in families.into_iter().map(Function::new) {
        let is_worthwhile = together.rows.len() >= FEWEST_ROWS
            || together
                .rows
                .iter()
                .all(|row| row[0].behaviour.particular == together.first().behaviour.particular);
        if is_worthwhile && (1..=MOST_COLUMNS).contains(&together.columns.len()) {
            functions.push(together);
        } else {
            functions.extend(together.rows.into_iter().map(|row| Function::new(vec![row])));
        }
    }
    functions
}

/// Functions that show the same behaviour are told apart by their inputs, and only failing that by a number.
fn titles(functions: &[Function<'_, '_>], program: &Program) -> Vec<String> {
    let plain: Vec<String> = functions.iter().map(Function::title).collect();
    let phrases: Vec<Vec<String>> =
        functions.iter().map(|function| function.circumstances(program)).collect();
    let mut taken = HashSet::new();
    let title = |index: usize| {
        let rivals: Vec<usize> =
            (0..plain.len()).filter(|&other| other != index && plain[other] == plain[index]).collect();
        let rarity =
            |phrase: &&String| rivals.iter().filter(|&&rival| phrases[rival].contains(phrase)).count();
        let is_bare = plain[index] == functions[index].first().subject;
        let mut telling: Vec<&String> = phrases[index]
            .iter()
            .filter(|phrase| (is_bare && *phrase != naming::NEW) || rarity(phrase) < rivals.len())
            .collect();
        telling.sort_by_key(rarity);
        let mut candidates: Vec<String> =
            telling.iter().map(|phrase| format!("{}_{phrase}", plain[index])).collect();
        candidates.retain(|name| name.len() <= print::COLUMNS - "def ():".len());
        let bug = functions[index].first().draft.bug.filter(|_| !rivals.is_empty());
        candidates.extend(bug.map(|finding| format!("{}_at_line_{}", plain[index], finding.line)));
        candidates.push(plain[index].clone());
        let numbered = (2..).map(|number| format!("{}_case_{number}", plain[index]));
        candidates.into_iter().chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
    };
    (0..functions.len()).map(title).collect()
}

/// Defines the functions, and notes in `placed` where each test went.
pub fn define(
    tests: &[Test<'_>],
    program: &Program,
    names: &mut Names,
    definitions: &mut Definitions,
    placed: &mut [Option<(String, usize)>],
) {
    let functions = functions(tests);
    let mut has_bugs = false;
    for (function, name) in functions.iter().zip(titles(&functions, program)) {
        function.define(&name, names, definitions);
        if function.first().draft.bug.is_some() && !std::mem::replace(&mut has_bugs, true) {
            definitions.blocks.last_mut().into_iter().for_each(|block| block.insert_str(0, BUGS));
        }
        for (row, tests) in function.rows.iter().enumerate() {
            tests.iter().for_each(|test| placed[test.index] = Some((name.clone(), row)));
        }
    }
}

const BUGS: &str = "# Suspected bugs. Once one is fixed, replace its marker with an assertion.\n";
