//! The body of one test.

use std::collections::BTreeSet;

use pathcomb_jvm_class::JavaType;
use pathcomb_jvm_script::{Action, Expression, Purpose, Script, Variable};
use pathcomb_model::{Finding, FindingKind};

use super::body::{Body, Line, Term, Throws};
use super::checks::Checker;
use super::literal;
use super::locals::name_after;
use super::spelling::Spelling;
use crate::replay::observe::Observation;
use crate::replay::seen::Seen;
use crate::replay::views::Views;

/// The keys of checks start with one of these, or with the number of a watched value.
pub const RESULT: &str = "result";
pub const PRINTED: &str = "printed";
pub const STATICS: &str = "statics";

const RESULT_CHECKS: usize = 14;
const STATE_CHECKS: usize = 8;
/// For a call that gives nothing and changes nothing.
const UNCHANGED_CHECKS: usize = 3;
const MAX_ONE_LINER: usize = 100;

/// A test that may yet lose assertions.
#[derive(Clone, Debug)]
pub struct Draft {
    pub observation: Observation,
    /// That of its target.
    pub line: u32,
    pub bug: Option<Finding>,
    /// The checks that have failed.
    pub banned: BTreeSet<String>,
    /// Whether it did not compile with type arguments.
    pub is_erased: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    pub lines: Vec<Line>,
    /// Where the call under test starts, and where the assertions after it do.
    pub parts: [usize; 2],
    pub throws: Throws,
}

/// How the result of the last call reaches its assertions.
#[derive(Clone, Copy, PartialEq)]
enum Handling {
    Named,
    /// The call stands inside the one assertion.
    Inline,
    /// Nothing is asserted of it.
    Ignored,
    /// Nothing is asserted at all.
    Unchecked,
}

/// The statement of the last call that gives its result, or that throws.
pub fn last_call(script: &Script) -> Variable {
    let end = Variable(script.statements.len().saturating_sub(1));
    let last = script.statements.iter().rposition(|it| matches!(it.purpose, Purpose::Call { .. }));
    let is_same_call = |result: &Variable| match (
        script.statement(*result).purpose,
        last.map(|at| script.statements[at].purpose),
    ) {
        (Purpose::Call { index, .. }, Some(Purpose::Call { index: other, .. })) => index == other,
        _ => false,
    };
    script.results().last().filter(is_same_call).unwrap_or(end)
}

impl Test {
    pub fn has_check(&self, is_it: impl Fn(&str) -> bool) -> bool {
        self.lines.iter().any(|line| line.check.as_deref().is_some_and(&is_it))
    }
}

impl Draft {
    pub fn new(observation: Observation, line: u32, bug: Option<Finding>) -> Draft {
        Draft { observation, line, bug, banned: BTreeSet::new(), is_erased: false }
    }

    pub fn write(&self, spelling: &Spelling<'_>, views: &Views<'_>) -> Test {
        // A first version, in which everything has a name, shows which names the assertions need.
        let everything = (0..self.observation.script.statements.len()).map(Variable).collect();
        let (first, used) = self.version(spelling, views, &everything, Handling::Named);
        let mut checks = first.lines.iter().filter_map(|line| line.check.as_deref());
        let on_result = checks.clone().filter(|key| key.starts_with(RESULT)).count();
        let call = last_call(&self.observation.script);
        let is_generic = match self.observation.script.statements.get(call.0).map(|it| &it.expression) {
            Some(Expression::Apply(it, _)) => Body::new(spelling, &Script::default(), false).is_generic(it),
            _ => false,
        };
        let handling = match on_result {
            _ if used.contains(&call) => Handling::Named,
            0 if checks.next().is_none() => Handling::Unchecked,
            0 => Handling::Ignored,
            1 if !is_generic => Handling::Inline,
            _ => Handling::Named,
        };
        let (test, _) = self.version(spelling, views, &used, handling);
        let is_long = test.lines.get(test.parts[0]).is_some_and(|line| line.text.len() > MAX_ONE_LINER);
        if handling == Handling::Inline && is_long {
            self.version(spelling, views, &used, Handling::Named).0
        } else {
            test
        }
    }

    /// Also gives the script's values that the assertions name.
    fn version(
        &self,
        spelling: &Spelling<'_>,
        views: &Views<'_>,
        kept: &BTreeSet<Variable>,
        handling: Handling,
    ) -> (Test, BTreeSet<Variable>) {
        let Observation { script, thrown, printed, .. } = &self.observation;
        let (mut body, end) =
            (Body::new(spelling, script, self.is_erased), script.statements.len().saturating_sub(1));
        let prints =
            !printed.is_empty() && printed.iter().all(|&unit| unit < 0x80) && !self.banned.contains(PRINTED);
        if prints {
            body.push("captureOutput();".to_owned());
        }
        let is_wrapped = thrown.is_some() || self.bug.is_some();
        let call = if is_wrapped { Variable(end) } else { last_call(script) };
        let (mut result, mut message) = (None, None);
        let start;
        if call.0 < end {
            // Fields are assigned after the object is made.
            body.write(end + 1, &kept.iter().copied().chain([call]).collect());
            (start, result) = (body.lines.len(), Some(body.term(call).clone()));
        } else {
            body.write(end, kept);
            let throws = body.throws;
            let term = body.last(call, thrown.is_some());
            start = body.lines.len();
            if is_wrapped || handling == Handling::Unchecked {
                body.throws = throws;
                message = self.wrap(&mut body, &term.text);
            } else {
                result = self.take_result(&mut body, call, term, handling);
            }
        }
        let parts = [start, body.lines.len()];
        let mut checker = Checker {
            body: &mut body,
            views,
            banned: &self.banned,
            used: BTreeSet::new(),
            budget: RESULT_CHECKS,
        };
        if let Some(result) = &result {
            checker.check(RESULT, result, &self.observation.result);
        }
        if let Some(assertion) = message {
            checker.add("message", assertion);
        }
        if prints {
            checker.budget = 1;
            checker.add(PRINTED, format!("assertEquals({}, printed());", literal::text(printed)));
        }
        self.check_state(&mut checker, parts[1]);
        let used = checker.used;
        (Test { lines: body.lines, parts, throws: body.throws }, used)
    }

    /// Writes the call, unless an assertion is to hold it.
    fn take_result(
        &self,
        body: &mut Body<'_>,
        call: Variable,
        term: Term,
        handling: Handling,
    ) -> Option<Term> {
        let Some(ty) = term.ty.clone().filter(|_| handling != Handling::Ignored) else {
            body.push(format!("{};", term.text));
            return None;
        };
        if handling == Handling::Inline {
            return Some(term);
        }
        let is_made = matches!(&body.script.statement(call).expression, Expression::Apply(it, _) if it.action == Action::Construct);
        let name = body.locals.fresh(&if is_made { name_after(&ty) } else { RESULT.to_owned() });
        body.push(format!("{} {name} = {};", body.spelling.open(&ty), term.text));
        body.set_term(call, Term::new(name, ty));
        Some(body.term(call).clone())
    }

    /// Writes a call of which it matters only whether it throws. Gives the assertion of the exception's message.
    fn wrap(&self, body: &mut Body<'_>, call: &str) -> Option<String> {
        let spelling = body.spelling;
        let Some((class, message)) = &self.observation.thrown else {
            let is_endless = self.bug.as_ref().is_some_and(|bug| bug.kind == FindingKind::Hang);
            body.push(match is_endless {
                true => format!(
                    "assertTimeoutPreemptively({}.ofSeconds(5), () -> {call});",
                    spelling.class("java/time/Duration")
                ),
                false => format!("assertDoesNotThrow(() -> {call});"),
            });
            return None;
        };
        let class = spelling.ty(&spelling.visible(&JavaType::class(class)));
        let assertion = format!("assertThrows({class}.class, () -> {call});");
        let Some(message) = message.as_ref().filter(|it| it.len() < 200 && !self.banned.contains("message"))
        else {
            body.push(assertion);
            return None;
        };
        let name = body.locals.fresh("thrown");
        body.push(format!("Throwable {name} = {assertion}"));
        Some(format!("assertEquals({}, {name}.getMessage());", literal::text(message)))
    }

    fn check_state(&self, checker: &mut Checker<'_, '_>, first_check: usize) {
        let check = |checker: &mut Checker<'_, '_>, variable: Variable, key: &str, seen: &Seen| {
            let (count, term) = (checker.body.lines.len(), checker.body.term(variable).clone());
            checker.check(key, &term, seen);
            if checker.body.lines.len() > count {
                checker.used.insert(variable);
            }
        };
        for (at, watched) in self.observation.watched.iter().enumerate() {
            checker.budget = STATE_CHECKS;
            check(checker, watched.variable, &at.to_string(), &watched.change);
        }
        if let Some((class, Seen::Object { views, .. })) = &self.observation.statics {
            let owner = Term::new(checker.body.spelling.class(class), JavaType::class(class));
            checker.budget = STATE_CHECKS;
            checker.members(STATICS, &owner, &checker.views.of(class, true), views);
        }
        let has_result = self.observation.script.statements.last().is_some_and(|it| it.ty.is_some());
        if checker.body.lines.len() == first_check && self.observation.thrown.is_none() && !has_result {
            checker.budget = UNCHANGED_CHECKS;
            for (at, watched) in self.observation.watched.iter().enumerate() {
                check(checker, watched.variable, &format!("unchanged {at}"), &watched.state);
            }
        }
    }
}
