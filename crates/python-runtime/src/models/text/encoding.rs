//! Between strings, bytes and integers.

use std::sync::LazyLock;

use pathcomb_model::FindingKind;
use pathcomb_theory::{
    ByteOrder, CharClass, LetterCase, Pattern, Regex, Text, digits_of, integer_from_bytes, integer_to_bytes,
};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyList, PyString};

use super::operand::{Operand, fallible, is_plain, is_tagged, is_text, pinned, pure, receiver};
use super::state::Known;
use super::{operators, register_methods, splitting};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::Obj;
use crate::registry::Registry;
use crate::{instrumented, ops};

/// The widest integer, in bytes, and the longest text beyond ASCII that is recoded.
const MAX_SIZE: usize = 32;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    register_methods(registry, &["encode", "decode"], |cx, call| {
        recode(cx, call, call.receiver.as_ref(), 0)
    })?;
    register_methods(registry, &["hex"], hex)?;
    registry.model("builtins", "str", |cx, call| {
        if call.operands().len() > 1 { recode(cx, call, call.args.first(), 1) } else { Ok(None) }
    })?;
    registry.model("builtins", "bytes", make_bytes)?;
    registry.model("builtins", "bytearray", make_bytes)?;
    registry.model("builtins", "int.from_bytes", from_bytes)?;
    registry.model("builtins", "int.to_bytes", to_bytes)
}

/// A concrete string that chooses how a call behaves.
fn setting<'py>(cx: Cx<'py>, given: Option<Obj<'py>>, default: &str) -> Option<String> {
    given.map_or(Some(default.to_owned()), |given| (!is_tagged(cx, &given)).then(|| given.extract().ok())?)
}

/// Encodes a string or decodes bytes. The encoding is the argument at `first`, and the error handler the next.
fn recode<'py>(cx: Cx<'py>, call: &Call<'py>, subject: Option<&Obj<'py>>, first: usize) -> Modelled<'py> {
    static UTF8: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&Pattern::utf8()).expect("the pattern is small"));

    let encoding = setting(cx, call.argument(first, "encoding"), "utf-8");
    let limit = match encoding.map(|name| name.to_lowercase().replace(['-', '_'], "")).as_deref() {
        Some("ascii" | "usascii") => Some(0x7fu32),
        Some("latin1" | "iso88591") => Some(0xff),
        Some("utf8") => None,
        _ => return Ok(None),
    };
    fallible(cx, call, |result| {
        let is_strict = setting(cx, call.argument(first + 1, "errors"), "strict")? == "strict";
        let subject = Operand::read(cx, subject?)?;
        let same = CharClass::range(0u32, limit.unwrap_or(0x7f));
        if subject.alphabet.is_within(&same) || !subject.is_str && limit == Some(0xff) {
            return Some(Some(subject.part(cx, result?.clone(), subject.text.clone())));
        }
        let mut subject = subject.bounded(cx)?;
        let text = subject.text.clone();
        if is_strict && limit.is_some() {
            cx.check(FindingKind::Exception, cx.terms(|arena| text.all_in(arena, &same)), result.is_some());
            let Some(result) = result else { return Some(None) };
            subject.restrict(cx, &same);
            return Some(Some(subject.part(cx, result.clone(), text)));
        }
        if subject.split_on(cx, &same) {
            return Some(Some(subject.part(cx, result?.clone(), text)));
        }
        if !is_strict || text.capacity()? > MAX_SIZE {
            return None;
        }
        let is_valid = cx.terms(|arena| {
            if subject.is_str {
                text.all_in(arena, &CharClass::range(0xd800u32, 0xdfffu32).complement())
            } else {
                UTF8.accepts(arena, &text)
            }
        });
        if subject.is_str {
            cx.limit(is_valid, result.is_some());
        } else {
            cx.check(FindingKind::Exception, is_valid, result.is_some());
        }
        let convert = if subject.is_str { Text::encode_utf8 } else { Text::decode_utf8 };
        Some(result.map(|result| {
            subject.rewritten(cx, result, &CharClass::any(), |arena, text| convert(text, arena))
        }))
    })
}

fn hex<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([]) = call.positional() else { return Ok(None) };
    pure(cx, call, |result| {
        let bytes = receiver(cx, call)?.bounded(cx)?.text;
        let text = cx.terms(|arena| {
            let units = bytes.units(arena).into_iter();
            let digits = units.flat_map(|byte| digits_of(arena, byte, 16, 2, LetterCase::Lower)).collect();
            let len = bytes.len().add(arena, bytes.len());
            Text::prefix_of(arena, digits, len)
        });
        Some(Known { text, alphabet: CharClass::digits(16) }.attach(cx, result.clone()))
    })
}

fn make_bytes<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(source) = call.args.first() else { return Ok(None) };
    if source.is_instance_of::<PyString>() {
        return recode(cx, call, Some(source), 1);
    }
    let Some([_]) = call.positional() else { return Ok(None) };
    if is_text(source) {
        return pure(cx, call, |result| {
            Operand::read(cx, source).map(|source| source.part(cx, result.clone(), source.text.clone()))
        });
    }
    if let Some(count) = cx.symbolic_int(source) {
        return fallible(cx, call, |result| {
            cx.check(FindingKind::Exception, cx.terms(|arena| arena.at_least(count, 0)), source.ge(0).ok()?);
            let text = cx.terms(|arena| {
                let zero = arena.int(0);
                Text::cycle(arena, vec![zero], pathcomb_theory::Offset::new(count, 0, None))
            });
            Some(result.map(|result| Known { text, alphabet: CharClass::of([0]) }.attach(cx, result.clone())))
        });
    }
    let Some(items) = byte_items(cx, source)? else { return Ok(None) };
    let text = checked_bytes(cx, &items);
    let result = call.run_with(&[PyList::new(cx.py, &items)?.into_any()], None)?;
    Ok(Some(match text {
        Some(text) => Known { text, alphabet: CharClass::any() }.attach(cx, result),
        None => result,
    }))
}

/// The items of an iterable that `bytes` would go through one by one.
pub(super) fn byte_items<'py>(cx: Cx<'py>, source: &Obj<'py>) -> Modelled<'py, Vec<Obj<'py>>> {
    let has = |name| instrumented::lookup(&source.get_type(), name).is_some();
    let is_sequence =
        source.is_exact_instance_of::<PyList>() || source.is_exact_instance_of::<pyo3::types::PyTuple>();
    let is_iterator = !is_plain(source) && has("__next__") && !has("__bytes__") && !has("__index__");
    if is_sequence || is_iterator { splitting::collect(cx, source) } else { Ok(None) }
}

/// The text of integers that must each be a byte, after checks of that. None if one is not.
pub(super) fn checked_bytes<'py>(cx: Cx<'py>, items: &[Obj<'py>]) -> Option<Text> {
    if !items.iter().all(|item| item.is_instance_of::<PyInt>()) {
        if items.iter().any(|item| cx.holds_symbolic(item)) {
            cx.lose("bytes");
        }
        return None;
    }
    let units = items.iter().map(|item| operators::byte(cx, item)).collect::<Option<_>>()?;
    Some(cx.terms(|arena| Text::from_units(arena, units)))
}

fn layout<'py>(cx: Cx<'py>, call: &Call<'py>) -> Option<(ByteOrder, bool)> {
    let order = match &*setting(cx, call.argument(1, "byteorder"), "big")? {
        "big" => ByteOrder::Big,
        "little" => ByteOrder::Little,
        _ => return None,
    };
    Some((order, call.keyword("signed").map_or(Ok(false), |signed| ops::truth(cx.inner(), &signed)).ok()?))
}

fn from_bytes<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    if call.receiver.as_ref().is_some_and(|class| !class.is(cx.py.get_type::<PyInt>())) {
        return Ok(None);
    }
    pure(cx, call, |result| {
        let (order, signed) = layout(cx, call)?;
        let bytes = Operand::read(cx, &call.argument(0, "bytes")?)?.bounded(cx)?.text;
        Some(cx.tag_int(result.clone(), cx.terms(|arena| integer_from_bytes(arena, &bytes, order, signed))))
    })
}

fn to_bytes<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    fallible(cx, call, |result| {
        let count = call.argument(0, "length").map_or(Some(1), |count| pinned(cx, &count, "int.to_bytes"))?;
        let count = usize::try_from(count).ok().filter(|count| (1..=MAX_SIZE).contains(count))?;
        let (value, (order, signed)) = (cx.int_term(call.receiver.as_ref()?)?, layout(cx, call)?);
        let (fits, text) = cx.terms(|arena| integer_to_bytes(arena, value, count, order, signed));
        cx.check(FindingKind::Exception, fits, result.is_some());
        let result = result.filter(|result| result.is_exact_instance_of::<PyBytes>());
        Some(result.map(|result| Known { text, alphabet: CharClass::any() }.attach(cx, result.clone())))
    })
}
