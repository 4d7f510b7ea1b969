//! Match objects, whose groups and positions stay symbolic.

use std::cell::OnceCell;
use std::rc::Rc;

use pathcomb_theory::{Anchoring, CharClass, Group, Text};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};

use super::regex_syntax::Translation;
use super::state::Known;
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, address, none};
use crate::registry::Registry;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    for name in ["Match.group", "Match.groups", "Match.groupdict", "Match.start", "Match.end", "Match.span"] {
        registry.model("re", name, method)?;
    }
    Ok(())
}

/// How a match came about.
pub(super) struct MatchRecord {
    _object: Py<PyAny>,
    translation: Rc<Translation>,
    subject: Known,
    rest: Text,
    anchoring: Anchoring,
    /// Most matches are only tested, so these are made on first use.
    groups: OnceCell<Vec<Group>>,
}

impl MatchRecord {
    pub fn remember<'py>(
        cx: Cx<'py>,
        found: &Obj<'py>,
        translation: Rc<Translation>,
        subject: Known,
        rest: Text,
        anchoring: Anchoring,
    ) -> Rc<MatchRecord> {
        let object = found.clone().unbind();
        let record = Rc::new(MatchRecord {
            _object: object,
            translation,
            subject,
            rest,
            anchoring,
            groups: OnceCell::new(),
        });
        cx.with(|run| run.text.matches.insert(address(found), record.clone()));
        record
    }

    fn of<'py>(cx: Cx<'py>, object: &Obj<'py>) -> Option<Rc<MatchRecord>> {
        cx.with(|run| run.text.matches.get(&address(object)).cloned())
    }

    pub fn groups(&self, cx: Cx<'_>) -> Option<&[Group]> {
        let (regex, text) = (&self.translation.regex, &self.subject.text);
        let find =
            || cx.terms(|arena| regex.matching_in(arena, text, &self.rest, self.anchoring).groups(arena));
        self.translation.groups_known.then(|| &self.groups.get_or_init(find)[..])
    }

    /// The group's text, after a split on whether it took part. The inner None means that it did not.
    fn captured<'py>(&self, cx: Cx<'py>, found: &Obj<'py>, number: usize) -> Option<Option<Text>> {
        let (group, took_part) = (self.groups(cx)?.get(number)?, !found.get_item(number).ok()?.is_none());
        cx.split(group.exists, took_part);
        let shortest = self.translation.pattern.shortest(number).unwrap_or(0);
        Some(took_part.then(|| cx.terms(|arena| group.part.narrowed(arena, shortest, None))))
    }

    /// The group's tagged value, or the default.
    pub fn group<'py>(
        &self,
        cx: Cx<'py>,
        found: &Obj<'py>,
        number: usize,
        default: &Obj<'py>,
    ) -> Option<Obj<'py>> {
        let Some(text) = self.captured(cx, found, number)? else { return Some(default.clone()) };
        let mut alphabet = self.subject.alphabet.intersection(&self.translation.pattern.alphabet(number));
        if self.translation.ascii_only {
            alphabet = alphabet.intersection(&CharClass::ascii());
        }
        Some(Known { text, alphabet }.attach(cx, found.get_item(number).ok()?))
    }

    fn span<'py>(&self, cx: Cx<'py>, found: &Obj<'py>, number: usize) -> Option<[Obj<'py>; 2]> {
        let (start, end) = found.call_method1("span", (number,)).ok()?.extract().ok()?;
        let Some(text) = self.captured(cx, found, number)? else { return Some([start, end]) };
        let (from, to) = cx.terms(|arena| self.subject.text.span_of(arena, &text));
        Some([cx.tag_int(start, from.term()), cx.tag_int(end, to.term())])
    }

    /// The pieces that a concrete template of `sub` expands to.
    pub fn expand<'py>(&self, cx: Cx<'py>, found: &Obj<'py>, template: &Obj<'py>) -> Option<Vec<Obj<'py>>> {
        if !super::operand::units(template).contains(&u32::from('\\')) {
            return Some(vec![template.clone()]);
        }
        let (template, mut pieces) = (template.extract::<String>().ok()?, Vec::new());
        let string = |text: &str| PyString::new(cx.py, text).into_any();
        let mut rest = &*template;
        while let Some((literal, escape)) = rest.split_once('\\') {
            pieces.push(string(literal));
            let digits = escape.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(escape.len());
            let (key, after) = match escape.strip_prefix("g<") {
                Some(named) => named.split_once('>')?,
                None if digits == 0 => {
                    let (letter, after) = escape.split_at(escape.chars().next()?.len_utf8());
                    pieces.push(found.call_method1("expand", (format!("\\{letter}"),)).ok()?);
                    rest = after;
                    continue;
                }
                // Three digits, or a leading zero, make an octal escape.
                None => (digits < 3 && !escape.starts_with('0')).then(|| escape.split_at(digits))?,
            };
            let number = key.parse().ok().or_else(|| number(cx, found, &string(key)))?;
            pieces.push(self.group(cx, found, number, &string(""))?);
            rest = after;
        }
        pieces.push(string(rest));
        Some(pieces)
    }
}

/// The number of the group that a concrete key names.
fn number<'py>(cx: Cx<'py>, found: &Obj<'py>, key: &Obj<'py>) -> Option<usize> {
    cx.tag_of(key).is_none().then_some(())?;
    if key.is_instance_of::<PyString>() {
        return found.getattr("re").ok()?.getattr("groupindex").ok()?.get_item(key).ok()?.extract().ok();
    }
    crate::object::small_int(key)?.try_into().ok()
}

fn method<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(found) = &call.receiver else { return Ok(None) };
    let Some(record) = MatchRecord::of(cx, found) else { return Ok(None) };
    let result = call.run()?;
    let tuple = |items: Vec<Obj<'py>>| PyTuple::new(cx.py, items).ok().map(Bound::into_any);
    let tagged = || {
        let default =
            call.argument(0, "default").filter(|_| call.name != "group").unwrap_or_else(|| none(cx.py));
        let by_key = |key: &Obj<'py>| record.group(cx, found, number(cx, found, key)?, &default);
        match (call.name, &call.args[..]) {
            ("group", []) => record.group(cx, found, 0, &default),
            ("group", [key]) => by_key(key),
            ("group", keys) => tuple(keys.iter().map(by_key).collect::<Option<_>>()?),
            ("groups", _) => tuple(
                (1..=result.len().ok()?)
                    .map(|number| record.group(cx, found, number, &default))
                    .collect::<Option<_>>()?,
            ),
            ("groupdict", _) => {
                for name in result.cast::<PyDict>().ok()?.keys() {
                    result.set_item(&name, by_key(&name)?).ok()?;
                }
                Some(result.clone())
            }
            (name, keys) => {
                let [start, end] =
                    record.span(cx, found, keys.first().map_or(Some(0), |key| number(cx, found, key))?)?;
                match name {
                    "start" => Some(start),
                    "end" => Some(end),
                    _ => tuple(vec![start, end]),
                }
            }
        }
    };
    Ok(tagged())
}

/// `found[key]`.
pub(super) fn get_item<'py>(cx: Cx<'py>, found: &Obj<'py>, key: &Obj<'py>) -> Modelled<'py> {
    let Some(record) = MatchRecord::of(cx, found) else { return Ok(None) };
    let result = found.get_item(key)?;
    let tagged = number(cx, found, key).and_then(|number| record.group(cx, found, number, &none(cx.py)));
    if tagged.is_none() {
        cx.lose("re.Match[...]");
    }
    Ok(tagged.or(Some(result)))
}

/// `owner.name`. The attributes of a match that tell which groups took part have no model.
pub fn attribute<'py>(cx: Cx<'py>, owner: &Obj<'py>, name: &Bound<'py, PyString>) -> Modelled<'py> {
    if MatchRecord::of(cx, owner).is_some()
        && let name @ ("lastindex" | "lastgroup" | "regs" | "endpos") = &*name.to_string_lossy()
    {
        cx.lose(&format!("re.Match.{name}"));
    }
    Ok(None)
}
