//! The functions of `re`, and the methods of its compiled patterns.

use std::rc::Rc;

use pathcomb_theory::{Anchoring, CharClass, Cut, Offset, Pattern, Text};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString, PyTuple};
use rustc_hash::FxHashMap;

use super::matches::MatchRecord;
use super::operand::{Operand, is_tagged, units};
use super::regex_syntax::{self, Translation};
use super::state::Known;
use super::{operators, rewriting};
use crate::calls::Call;
use crate::cx::Cx;
use crate::gil::GilCell;
use crate::models::Modelled;
use crate::object::{Obj, address, small_int};
use crate::registry::Registry;

/// The most states times positions for one match.
const MAX_PLACES: usize = 16_000;
/// The most matches that one call follows.
const MAX_MATCHES: usize = 12;
const MAX_CACHED: usize = 512;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    for name in ["match", "fullmatch", "search", "Pattern.match", "Pattern.fullmatch", "Pattern.search"] {
        registry.model("re", name, match_once)?;
    }
    for name in ["findall", "finditer", "split", "Pattern.findall", "Pattern.finditer", "Pattern.split"] {
        registry.model("re", name, match_all)?;
    }
    for name in ["sub", "subn", "Pattern.sub", "Pattern.subn"] {
        registry.model("re", name, substitute)?;
    }
    Ok(())
}

/// A call of a function or of a pattern's method, on a symbolic subject.
struct Use<'py> {
    compiled: Obj<'py>,
    translation: Rc<Translation>,
    subject: Operand<'py>,
    /// The arguments that were given, by name.
    arguments: FxHashMap<&'static str, Obj<'py>>,
}

impl<'py> Use<'py> {
    /// `names` are the method's parameters. The function has the pattern before them and the flags after.
    fn read(cx: Cx<'py>, call: &Call<'py>, names: &[&'static str]) -> Option<Use<'py>> {
        let mut names = names.to_vec();
        if call.receiver.is_none() {
            names.retain(|name| !name.ends_with("pos"));
            names = [&["pattern"], &names[..], &["flags"]].concat();
        }
        let given = names
            .into_iter()
            .enumerate()
            .filter_map(|(index, name)| Some((name, call.argument(index, name)?)));
        let arguments: FxHashMap<_, _> = given.collect();
        let subject = arguments.get("string").filter(|subject| is_tagged(cx, subject))?;
        let is_fixed = |name| arguments.get(name).is_none_or(|value| cx.tag_of(value).is_none());
        let is_simple = ["pattern", "flags", "count", "maxsplit"].into_iter().all(is_fixed)
            && !arguments.contains_key("endpos")
            && !subject.is_instance_of::<pyo3::types::PyByteArray>();
        let compiled = match is_simple.then_some(&call.receiver)? {
            Some(compiled) => compiled.clone(),
            None => {
                let given: Vec<_> =
                    ["pattern", "flags"].iter().filter_map(|name| arguments.get(name)).collect();
                cx.py.import("re").ok()?.call_method1("compile", PyTuple::new(cx.py, given).ok()?).ok()?
            }
        };
        Some(Use {
            translation: translation(&compiled)?,
            compiled,
            subject: Operand::read(cx, subject)?,
            arguments,
        })
    }

    /// Makes the subject fit for matching: bounded, and ASCII if the pattern is exact only then.
    fn prepared(mut self, cx: Cx<'py>) -> Option<Use<'py>> {
        self.subject =
            if self.translation.ascii_only { self.subject.ascii(cx)? } else { self.subject.bounded(cx)? };
        (self.subject.text.capacity()? * self.translation.regex.size() <= MAX_PLACES).then_some(self)
    }

    /// Splits on whether as much of the subject as the pattern can read is ASCII, if that matters.
    fn reads_ascii(&self, cx: Cx<'py>, reach: usize) -> bool {
        let ascii = CharClass::ascii();
        if !self.translation.ascii_only || self.subject.alphabet.is_within(&ascii) {
            return true;
        }
        let holds = self.subject.units().into_iter().take(reach).all(|unit| ascii.has(unit));
        cx.split(cx.terms(|arena| self.subject.text.take(arena, reach).all_in(arena, &ascii)), holds);
        holds
    }

    fn number(&self, name: &str) -> Option<i64> {
        self.arguments.get(name).map_or(Some(0), small_int)
    }

    /// Records whether there is a match in `rest`, and if so remembers how to find its groups.
    fn attempt(
        &self,
        cx: Cx<'py>,
        rest: Text,
        anchoring: Anchoring,
        found: Option<&Obj<'py>>,
    ) -> Option<Rc<MatchRecord>> {
        let (text, regex) = (&self.subject.text, &self.translation.regex);
        cx.decide(
            cx.terms(|arena| regex.matching_in(arena, text, &rest, anchoring).exists(arena)),
            found.is_some(),
        );
        let subject = Known { text: text.clone(), alphabet: self.subject.alphabet.clone() };
        Some(MatchRecord::remember(cx, found?, self.translation.clone(), subject, rest, anchoring))
    }

    /// Follows the first `limit` matches, or with a limit of zero all of them.
    fn scan(&self, cx: Cx<'py>, limit: i64) -> Option<Scan<'py>> {
        let mut native =
            self.compiled.call_method1("finditer", (&self.subject.object,)).ok()?.try_iter().ok()?;
        let (mut scan, mut rest) = (Scan::default(), self.subject.text.clone());
        while limit == 0 || (scan.matches.len() as i64) < limit {
            let found = native.next().transpose().ok()?;
            let Some(record) = self.attempt(cx.inner(), rest.clone(), Anchoring::Anywhere, found.as_ref())
            else {
                break;
            };
            // What follows an empty match depends on the version of Python.
            (!self.translation.pattern.may_be_empty() && scan.matches.len() < MAX_MATCHES).then_some(())?;
            let whole = record.groups(cx)?[0].part.clone();
            scan.gaps.push(cx.terms(|arena| rest.before(arena, &whole)));
            rest = cx.terms(|arena| rest.after(arena, &whole));
            scan.matches.push((found?, record));
        }
        scan.gaps.push(rest);
        Some(scan)
    }
}

/// The matches in a subject, and the texts around them.
#[derive(Default)]
struct Scan<'py> {
    matches: Vec<(Obj<'py>, Rc<MatchRecord>)>,
    gaps: Vec<Text>,
}

/// Translations hold no terms, so they serve every run of the process.
fn translation(compiled: &Obj<'_>) -> Option<Rc<Translation>> {
    type Cache = FxHashMap<usize, (Py<PyAny>, Option<Rc<Translation>>)>;
    static CACHE: GilCell<Option<Cache>> = GilCell::new(None);

    let (py, key) = (compiled.py(), address(compiled));
    if let Some(known) = CACHE.with(py, |cache| Some(cache.as_ref()?.get(&key)?.1.clone())) {
        return known;
    }
    let translation = regex_syntax::translate(compiled).map(Rc::new);
    let _evicted = CACHE.with(py, |cache| {
        let evicted = cache.take_if(|cache| cache.len() >= MAX_CACHED);
        cache.get_or_insert_default().insert(key, (compiled.clone().unbind(), translation.clone()));
        evicted
    });
    translation
}

fn match_once<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(usage) = Use::read(cx, call, &["string", "pos", "endpos"]) else { return Ok(None) };
    let result = call.run()?;
    let anchoring = match call.name {
        "fullmatch" => Anchoring::Whole,
        "match" => Anchoring::Prefix,
        _ => Anchoring::Anywhere,
    };
    let record = || {
        let position =
            usage.arguments.get("pos").map_or(Some(None), |position| cx.int_term(position).map(Some))?;
        let regex = &usage.translation.regex;
        let reach = regex.reach().filter(|&reach| reach * regex.size() <= MAX_PLACES);
        let mut usage = match reach.filter(|_| anchoring != Anchoring::Anywhere && position.is_none()) {
            Some(reach) => usage.reads_ascii(cx, reach).then_some(usage)?,
            None => usage.prepared(cx)?,
        };
        let text = &usage.subject.text;
        let rest = position.map_or(text.clone(), |position| {
            cx.terms(|arena| {
                let (is_negative, zero) = (arena.at_most(position, -1), arena.int(0));
                let position = arena.ite(is_negative, zero, position);
                let fixed = arena.as_int(position).and_then(|value| usize::try_from(value).ok());
                let from = Offset::new(position, fixed.unwrap_or(0), fixed).min(arena, text.len());
                text.slice(arena, &Cut::FromStart(from), &Cut::FromEnd(0))
            })
        });
        let found = usage.attempt(cx, rest, anchoring, Some(&result).filter(|result| !result.is_none()));
        if found.is_some() && anchoring == Anchoring::Whole && position.is_none() {
            usage.subject.restrict(cx, &usage.translation.pattern.alphabet(0));
        }
        Some(())
    };
    Ok(record().map(|()| result.clone()))
}

fn match_all<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let names: &[_] =
        if call.name == "split" { &["string", "maxsplit"] } else { &["string", "pos", "endpos"] };
    let usage = Use::read(cx, call, names).filter(|usage| !usage.arguments.contains_key("pos"));
    let Some(usage) = usage else { return Ok(None) };
    let result = call.run()?;
    let items = || {
        let usage = usage.prepared(cx)?;
        let scan = usage.scan(cx, usage.number("maxsplit")?)?;
        let count: usize = usage.compiled.getattr("groups").ok()?.extract().ok()?;
        let empty = if usage.subject.is_str {
            PyString::new(cx.py, "").into_any()
        } else {
            PyBytes::new(cx.py, b"").into_any()
        };
        let mut items = Vec::new();
        for (index, gap) in scan.gaps.into_iter().enumerate() {
            if call.name == "split" {
                items.push(usage.subject.part(cx, result.get_item(items.len()).ok()?, gap));
            }
            let Some((found, record)) = scan.matches.get(index) else { break };
            let groups = |numbers: std::ops::RangeInclusive<usize>, default: &Obj<'py>| {
                numbers.map(|number| record.group(cx, found, number, default)).collect::<Option<Vec<_>>>()
            };
            match (call.name, count) {
                ("finditer", _) => items.push(found.clone()),
                ("split", _) => items.extend(groups(1..=count, &crate::object::none(cx.py))?),
                (_, 0 | 1) => items.extend(groups(count..=count, &empty)?),
                _ => items.push(PyTuple::new(cx.py, groups(1..=count, &empty)?).ok()?.into_any()),
            }
        }
        let items = PyList::new(cx.py, items).ok()?.into_any();
        if call.name == "finditer" { items.try_iter().ok().map(Bound::into_any) } else { Some(items) }
    };
    Ok(items())
}

fn substitute<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let usage = Use::read(cx, call, &["repl", "string", "count"]).and_then(|usage| usage.prepared(cx));
    let Some(usage) = usage else { return Ok(None) };
    let (Some(limit), Some(given)) = (usage.number("count"), usage.arguments.get("repl")) else {
        return Ok(None);
    };
    let Some(template) = Some(given).filter(|given| !given.is_callable() && !is_tagged(cx, given)).map(units)
    else {
        // With nothing to replace, the replacement does not matter.
        let is_unchanged =
            given.is_callable() && usage.scan(cx, 1).is_some_and(|scan| scan.matches.is_empty());
        return is_unchanged
            .then(|| {
                retag(cx, call.run()?, |result| {
                    Some(usage.subject.part(cx, result.clone(), usage.subject.text.clone()))
                })
            })
            .transpose()
            .map(Option::flatten);
    };
    let result = call.run()?;
    let is_literal = !template.contains(&u32::from('\\'));
    if let Some(class) = replaced_class(&usage.translation.pattern, template.is_empty())
        && is_literal
        && limit == 0
        && call.name == "sub"
    {
        return Ok(rewriting::substitute(cx, &usage.subject, &result, &[(class.clone(), template)]));
    }
    retag(cx, result, |result| {
        let scan = usage.scan(cx, limit)?;
        let (mut texts, mut alphabet) = (Vec::new(), usage.subject.alphabet.clone());
        for (index, gap) in scan.gaps.into_iter().enumerate() {
            texts.push(gap);
            let Some((found, record)) = scan.matches.get(index) else { break };
            let replacement = operators::join(cx, &record.expand(cx, found, given)?)?;
            alphabet = alphabet.union(&replacement.alphabet);
            texts.push(replacement.text);
        }
        Some(
            Known { text: cx.terms(|arena| Text::concat(arena, &texts)), alphabet }
                .attach(cx, result.clone()),
        )
    })
}

/// Tags the string in the result of `sub` or `subn`.
fn retag<'py>(
    cx: Cx<'py>,
    result: Obj<'py>,
    tag: impl FnOnce(&Obj<'py>) -> Option<Obj<'py>>,
) -> Modelled<'py> {
    let Ok(pair) = result.cast::<PyTuple>() else { return Ok(tag(&result)) };
    let Some(text) = tag(&pair.get_item(0)?) else { return Ok(None) };
    Ok(Some(PyTuple::new(cx.py, [text, pair.get_item(1)?])?.into_any()))
}

/// The class whose units a substitution changes one by one, if it does.
fn replaced_class(pattern: &Pattern, deletes: bool) -> Option<&CharClass> {
    match pattern {
        Pattern::Class(class) => Some(class),
        Pattern::Repeat { body, min: 0 | 1, max: None, greedy: true } if deletes => match &**body {
            Pattern::Class(class) => Some(class),
            _ => None,
        },
        _ => None,
    }
}
