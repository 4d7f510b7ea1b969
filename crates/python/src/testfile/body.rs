//! The statements of one test.

use super::header::{COLLECT, ENTER};
use super::state::Unchanged;
use super::{Draft, checks};
use crate::replay::protocol::{Drive, Observation, Raised, RaisedBy, Source};
use crate::replay::seen::Seen;
use crate::source::{Action, Bracket, Expr, Locals, Names, Script, Step, Stmt, literal, print, tidy};

/// As many as the search takes from an iterator.
pub const MOST_ITEMS: usize = 100;
const RESULT_CHECKS: usize = 12;
const CHANGE_CHECKS: usize = 10;
/// For what the last call left as it was.
const STATE_CHECKS: usize = 4;
/// For state that is not what the test is about.
const FEW_CHECKS: usize = 2;
const MOST_MATCHED: usize = 64;
/// Starts the name of a slot whose value the call changes.
pub const CHANGED: &str = "given_";

/// The statements, with the fixtures that they need.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Body {
    pub statements: Vec<Stmt>,
    pub fixtures: Vec<String>,
    /// Whether it causes warnings that it does not expect, which a project may have pytest treat as errors.
    pub has_stray_warnings: bool,
}

struct Writer<'a> {
    names: &'a mut Names,
    locals: Locals,
    statements: Vec<Stmt>,
    has_assertion: bool,
    expects_warning: bool,
}

/// None if nothing can be asserted. Changes to the public state of `module` are.
pub fn of_test(draft: &Draft<'_>, module: &str, unchanged: &Unchanged, names: &mut Names) -> Option<Body> {
    let (script, seen) = (&draft.script, &draft.seen);
    let mut writer = Writer::new(script, names);
    writer.pin_world(seen);
    if draft.bug.is_some() {
        writer.calls(&script.steps, &seen.drives);
    } else {
        let (last, preparing) = script.steps.split_last()?;
        for (index, step) in preparing.iter().enumerate() {
            writer.prepare(step, drive(&seen.drives, index), seen.results.get(index));
        }
        writer.has_assertion = false;
        writer.set_up(last, script, seen);
        let drive = drive(&seen.drives, preparing.len());
        match &seen.failure {
            Some(raised) => writer.raises(last, drive, raised),
            None => writer.returns(last, drive, script, seen, module, unchanged),
        }
        writer.has_assertion.then_some(())?;
        writer.merge_synonyms(script, seen);
    }
    let has_stray_warnings = seen.kinds_of_warning > usize::from(writer.expects_warning);
    // Whether a stream is a terminal, or refuses a surrogate, depends on how pytest captures it.
    let needs_capsys = seen.consulted.contains(&Source::Terminal)
        || seen.failure.as_ref().is_some_and(|raised| raised.name == "UnicodeEncodeError");
    let statements = writer.finish(print::INDENT, !draft.is_cautious);
    let is_needed = |fixture: &&str| {
        (needs_capsys && *fixture == "capsys") || statements.iter().any(|it| it.mentions(fixture) > 0)
    };
    let fixtures =
        ["capsys", "monkeypatch", "tmp_path"].into_iter().filter(is_needed).map(str::to_owned).collect();
    Some(Body { statements, fixtures, has_stray_warnings })
}

/// The script as a program.
pub fn calls_alone(script: &Script, drives: &[Drive], is_seeded: bool, names: &mut Names) -> Vec<Stmt> {
    let mut writer = Writer::new(script, names);
    writer.pin_world(&Observation {
        consulted: is_seeded.then_some(Source::Random).into_iter().collect(),
        ..Observation::default()
    });
    writer.calls(&script.steps, drives);
    writer.finish(0, false)
}

fn drive(drives: &[Drive], index: usize) -> Drive {
    drives.get(index).copied().unwrap_or_default()
}

impl<'a> Writer<'a> {
    fn new(script: &Script, names: &'a mut Names) -> Writer<'a> {
        let locals = script.locals.clone();
        Writer { names, locals, statements: Vec::new(), has_assertion: false, expects_warning: false }
    }

    fn finish(mut self, indent: usize, inline: bool) -> Vec<Stmt> {
        tidy(&mut self.statements, &self.locals, self.names, indent, inline);
        for statement in &mut self.statements {
            statement.edit(&mut |part| simplify(part, inline));
            statement.edit(&mut shorten_arguments);
            if let Stmt::Assert(check) = statement {
                simplify_check(check);
            }
        }
        self.statements
    }

    /// An object needs one name only, even if its methods return it.
    fn merge_synonyms(&mut self, script: &Script, seen: &Observation) {
        for (step, _) in script.steps.iter().zip(&seen.drives).filter(|(_, drive)| **drive == Drive::Plain) {
            let (Some(variable), Action::Value(_)) = (seen.synonyms.get(&step.result), &step.action) else {
                continue;
            };
            let is_named =
                |it: &Stmt| matches!(it, Stmt::Assign(Expr::Name(name), ..) if *name == step.result);
            let Some(at) = self.statements.iter().position(is_named) else { continue };
            if let Stmt::Assign(_, _, made) = &self.statements[at] {
                self.statements[at] = Stmt::Assert(made.clone().binary("is", Expr::name(variable)));
            }
            for statement in &mut self.statements[at..] {
                statement.edit(&mut |part| {
                    if matches!(part, Expr::Name(name) if *name == step.result) {
                        *part = Expr::name(variable);
                    }
                });
            }
        }
    }

    fn assert_all(&mut self, checks: Vec<Stmt>) {
        self.has_assertion |= !checks.is_empty();
        self.statements.extend(checks);
    }

    /// Makes what the case consults the same for the test as it was for the replay.
    fn pin_world(&mut self, seen: &Observation) {
        let patch = |method: &str, arguments: Vec<Expr>| {
            Stmt::Expr(Expr::name("monkeypatch").method(method, arguments))
        };
        if seen.consulted.contains(&Source::Folder) {
            self.statements.push(patch("chdir", vec![Expr::name("tmp_path")]));
        }
        if seen.consulted.contains(&Source::Arguments) {
            let arguments = Expr::Group(Bracket::List, vec![Expr::text("program")]);
            self.statements.push(patch("setattr", vec![Expr::text("sys.argv"), arguments]));
        }
        for name in &seen.missing_variables {
            self.statements
                .push(patch("delenv", vec![Expr::text(name), Expr::boolean(false).keyword("raising")]));
        }
        if seen.consulted.contains(&Source::Random) {
            self.statements.push(Stmt::Expr(self.names.module("random").method("seed", [Expr::atom(0)])));
        }
    }

    fn driven(&mut self, value: Expr, drive: Drive) -> Expr {
        let coroutine = match drive {
            Drive::Plain | Drive::Enter => return value,
            Drive::List => return Expr::builtin("list", [value]),
            Drive::Take => {
                let first = self.names.member("itertools", "islice").call([value, Expr::atom(MOST_ITEMS)]);
                return Expr::builtin("list", [first]);
            }
            Drive::Await => value,
            Drive::Collect => Expr::builtin(&self.names.define(COLLECT), [value]),
            Drive::EnterAsync => Expr::builtin(&self.names.define(ENTER), [value]),
        };
        self.names.module("asyncio").method("run", [coroutine])
    }

    /// The step's call, followed by the assertions about its result.
    fn call(&mut self, step: &Step, drive: Drive, checks: Vec<Stmt>) -> Vec<Stmt> {
        let (Action::Value(value) | Action::Enter(value)) = &step.action else {
            return if let Action::Statement(statement) = &step.action {
                vec![statement.clone()]
            } else {
                Vec::new()
            };
        };
        self.has_assertion |= !checks.is_empty();
        let is_named = step.is_used || !checks.is_empty();
        if drive == Drive::Enter || (matches!(step.action, Action::Enter(_)) && drive == Drive::Plain) {
            let inside = if checks.is_empty() { vec![Stmt::Keyword("pass")] } else { checks };
            return vec![Stmt::With(value.clone(), is_named.then(|| Expr::name(&step.result)), inside)];
        }
        let value = self.driven(value.clone(), drive);
        let call = match is_named {
            true if step.is_used => Stmt::assign(&step.result, value),
            true => Stmt::Let(step.result.clone(), value),
            false => Stmt::evaluate(value),
        };
        [call].into_iter().chain(checks).collect()
    }

    fn calls(&mut self, steps: &[Step], drives: &[Drive]) {
        for (index, step) in steps.iter().enumerate() {
            self.prepare(step, drive(drives, index), None);
        }
    }

    /// A preparing call's result is asserted if one short line does it.
    fn prepare(&mut self, step: &Step, drive: Drive, result: Option<&Seen>) {
        let is_telling = |seen: &&Seen| {
            !matches!(seen, Seen::None | Seen::Object { .. } | Seen::Same { .. } | Seen::Vague { .. })
        };
        let mut checks = result
            .filter(is_telling)
            .map_or(Vec::new(), |seen| checks::of_value(&Expr::name(&step.result), seen, 2, self.names));
        if checks.len() > 1 || !checks.iter().all(|check| print::fits(check, print::INDENT)) {
            checks.clear();
        }
        let call = self.call(step, drive, checks);
        self.statements.extend(step.setup.iter().cloned().chain(call));
    }

    /// pytest makes a test's parameters only once, so an argument can be one only if the call leaves it alone, or
    /// if a shallow copy protects it.
    fn set_up(&mut self, step: &Step, script: &Script, seen: &Observation) {
        let is_kept = |name: &String| {
            let mut watched = script.watched.iter().zip(seen.before.iter().zip(&seen.after));
            watched.any(|(it, (before, after))| it == name && *before != Seen::Unknown && before == after)
        };
        for mut statement in step.setup.iter().cloned() {
            if let Stmt::Let(name, value) = &mut statement
                && value.is_literal()
                && !matches!(value, Expr::Slot(..))
            {
                let hint = script.locals.hint(name).unwrap_or(name);
                if is_kept(name) {
                    *value = value.clone().slot(hint);
                } else if matches!(value, Expr::Group(Bracket::List | Bracket::Braces, items) if !items.iter().any(Expr::is_mutable))
                {
                    *value = value.clone().slot(&format!("{CHANGED}{hint}"));
                }
            }
            self.statements.push(statement);
        }
    }

    fn raises(&mut self, step: &Step, drive: Drive, raised: &Raised) {
        let mut arguments = vec![self.names.symbol(&raised.ty)];
        let is_exit = raised.ty.expression == "SystemExit";
        // Other messages are the interpreter's or a library's, and change with its version.
        let is_own = raised.cause == RaisedBy::Deliberate;
        if let (Seen::Text { start, .. }, true) =
            (&raised.message, is_own && !is_exit && !raised.summary.is_empty())
        {
            arguments.push(literal::pattern(excerpt(start)).slot("message").keyword("match"));
        }
        let caught = Expr::Name(self.locals.fresh("caught", self.names));
        let error = caught.clone().attribute("value");
        let mut checks = match is_exit {
            true => checks::of_value(&error.attribute("code"), &raised.value, 1, self.names),
            false if is_own => checks::of_parts(&error, &raised.value, FEW_CHECKS + 1, self.names),
            false => Vec::new(),
        };
        // Without more, a test of so general a class would pass for any failure.
        if arguments.len() == 1
            && checks.is_empty()
            && ["Exception", "BaseException"].contains(&raised.ty.expression.as_str())
        {
            let name = caught.clone().attribute("type").attribute("__name__");
            checks.push(Stmt::Assert(name.binary("==", Expr::text(&raised.name))));
        }
        let manager = self.names.module("pytest").method("raises", arguments);
        let call = self.call(step, drive, Vec::new());
        self.statements.push(Stmt::With(manager, (!checks.is_empty()).then_some(caught), call));
        self.statements.extend(checks);
        self.has_assertion = true;
    }

    fn returns(
        &mut self,
        step: &Step,
        drive: Drive,
        script: &Script,
        seen: &Observation,
        module: &str,
        unchanged: &Unchanged,
    ) {
        let mut effects = Vec::new();
        let watched = || script.watched.iter().map(Expr::name).zip(seen.before.iter().zip(&seen.after));
        let result = seen.results.last().unwrap_or(&Seen::Unknown);
        // A result that is just like a changed argument is that argument, and says it all.
        for (variable, (before, after)) in watched().filter(|(_, (_, after))| *after != result) {
            effects.extend(checks::of_change(&variable, before, after, CHANGE_CHECKS, self.names));
        }
        let room = STATE_CHECKS.min(CHANGE_CHECKS.saturating_sub(effects.len()));
        let mut rest = match (script.watched.first(), &unchanged.receiver) {
            (Some(receiver), Some(rest)) => checks::of_parts(&Expr::name(receiver), rest, room, self.names),
            _ => Vec::new(),
        };
        // A test of `repr` has said it already.
        if let Action::Value(call) = &step.action {
            rest.retain(
                |check| !matches!(check, Stmt::Assert(Expr::Binary(subject, ..)) if **subject == *call),
            );
        }
        for change in seen.changes.iter().filter(|change| change.module == module).take(FEW_CHECKS) {
            if let Some(value) = change.value.as_ref().filter(|value| !matches!(value, Seen::Object { .. })) {
                let subject = super::fixture::subject(&change.module, &change.route, self.names);
                let checks = checks::of_value(&subject, value, 2, self.names);
                effects.extend(
                    checks
                        .into_iter()
                        .filter(|check| *result == Seen::None && print::fits(check, print::INDENT)),
                );
            }
        }
        if !effects.is_empty() {
            effects.append(&mut rest);
        }
        effects.extend(self.printed(seen, unchanged.output));

        let says_nothing =
            *result == Seen::None && (!effects.is_empty() || matches!(step.action, Action::Statement(_)));
        let checks = match says_nothing {
            true => Vec::new(),
            false => checks::of_value(&Expr::name(&step.result), result, RESULT_CHECKS, self.names),
        };
        let shows_nothing = effects.is_empty() && rest.is_empty();
        if shows_nothing && ((*result == Seen::None && step.may_change_state) || checks.is_empty()) {
            for (variable, (_, after)) in watched().take(FEW_CHECKS) {
                effects.extend(checks::of_parts(&variable, after, FEW_CHECKS, self.names));
            }
        }
        effects.append(&mut rest);
        let mut call = self.call(step, drive, checks);
        let is_deliberate = |name: &str| !["ResourceWarning", "RuntimeWarning"].contains(&name);
        if let Some(category) = seen.warnings.iter().flatten().find(|it| is_deliberate(&it.expression))
            && let Some(first) = call.first_mut().filter(|first| !matches!(first, Stmt::With(..)))
        {
            let inside = if let Stmt::Let(name, value) = first {
                Stmt::assign(name, value.clone())
            } else {
                first.clone()
            };
            let manager = self.names.module("pytest").method("warns", [self.names.symbol(category)]);
            *first = Stmt::With(manager, None, vec![inside]);
            self.expects_warning = true;
        }
        self.statements.extend(call);
        self.assert_all(effects);
        // A statement has no result, so all that can be said of one that shows no effect is that it went through.
        if let (false, Some((variable, (_, after)))) = (self.has_assertion, watched().next())
            && matches!(step.action, Action::Statement(_))
        {
            let checks = checks::of_value(&variable, after, 1, self.names);
            self.assert_all(checks);
        }
    }

    /// Assertions about all that the test printed, if its last call had a part in that or was right not to.
    fn printed(&mut self, seen: &Observation, is_silence_telling: bool) -> Vec<Stmt> {
        let captured = self.locals.fresh("captured", self.names);
        let mut statements = vec![Stmt::Let(captured.clone(), Expr::name("capsys").method("readouterr", []))];
        for ((stream, printed), &earlier) in
            ["out", "err"].into_iter().zip(&seen.printed).zip(&seen.printed_before)
        {
            let Seen::Text { start, length } = printed else { continue };
            let size: usize =
                start.iter().filter_map(|&point| char::from_u32(point)).map(char::len_utf8).sum();
            // A usage message holds the name of the program, which is pytest's to choose.
            let is_telling =
                size > earlier || start.len() < *length || (is_silence_telling && stream == "out");
            if is_telling && !seen.consulted.contains(&Source::Arguments) {
                let subject = Expr::name(&captured).attribute(stream);
                statements.extend(checks::of_value(&subject, printed, FEW_CHECKS + 1, self.names));
            }
        }
        if statements.len() > 1 { statements } else { Vec::new() }
    }
}

/// The start of a message, up to the end of a line or word.
fn excerpt(message: &[u32]) -> &[u32] {
    let is = |letter: char| move |point: &u32| *point == u32::from(letter);
    let line = message.split(is('\n')).find(|line| !line.is_empty()).unwrap_or(message);
    match line.get(..MOST_MATCHED) {
        Some(start) => {
            &start[..start
                .iter()
                .rposition(is(' '))
                .filter(|&at| at > MOST_MATCHED / 2)
                .unwrap_or(MOST_MATCHED)]
        }
        None => line,
    }
}

/// `list(iter(x))` is `list(x)` unless `x` has a faulty `__len__`.
fn simplify(expr: &mut Expr, is_bold: bool) {
    if let Expr::Call(outer, arguments) = expr
        && let [Expr::Call(inner, rest)] = &arguments[..]
        && let (Expr::Name(outer), Expr::Name(inner)) = (&**outer, &**inner)
        && matches!(
            (outer.as_str(), inner.as_str(), rest.len(), is_bold),
            ("sorted", "list", 1, _) | ("list", "iter", 1, true)
        )
    {
        *arguments = rest.clone();
    }
}

/// Linters prefer `range(5)` to `range(0, 5)`, and `Decimal(5)` to `Decimal("5")`.
fn shorten_arguments(expr: &mut Expr) {
    let Expr::Call(callee, arguments) = expr else { return };
    let Expr::Name(callee) = &**callee else { return };
    match (callee.as_str(), &arguments[..]) {
        ("range", [start, _]) if print::flat(start) == "0" => drop(arguments.remove(0)),
        ("Decimal", [digits]) => {
            let number = print::flat(digits).trim_matches('"').parse::<i64>().ok();
            if let Some(number) =
                number.filter(|number| *digits.without_slot() == Expr::text(&number.to_string()))
            {
                arguments[0] = Expr::atom(number);
            }
        }
        _ => {}
    }
}

/// A comparison is asserted as itself.
fn simplify_check(check: &mut Expr) {
    if let Expr::Binary(subject, "is", truth) = check
        && let Expr::Binary(left, operator, right) = &**subject
        && print::is_comparison(operator)
    {
        match (print::flat(truth).as_str(), *operator) {
            ("True", _) => *check = (**subject).clone(),
            ("False", "in") => *check = Expr::Binary(left.clone(), "not in", right.clone()),
            _ => {}
        }
    }
}
