//! One value as a string: `str`, `repr`, `format`, `hex` and the fields of f-strings.
//!
//! The results are pending, so a string that is only shown costs neither splits nor a loss.

use pathcomb_theory::{CharClass, Text};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyString};

use super::numerals;
use super::operand::{Operand, is_tagged, units};
use super::rewriting::MAX_WIDTH;
use super::state::{opaque, pending, pending_depth};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, has_heap_type};
use crate::registry::Registry;
use crate::{instrumented, ops, reach};

/// A chain of pending texts that is longer than this ends in a loss.
const MAX_DEPTH: usize = 48;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    for name in ["str", "repr", "ascii", "format"] {
        registry.model("builtins", name, stringify)?;
    }
    for name in ["hex", "oct", "bin"] {
        registry.model("builtins", name, in_base)?;
    }
    Ok(())
}

fn stringify<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    match (call.name, call.positional()) {
        ("format", Some([value])) => format_field(cx, value, None, None),
        ("format", Some([value, spec])) if spec.is_instance_of::<PyString>() => {
            format_field(cx, value, None, Some(spec))
        }
        (name, Some([value])) => format_field(cx, value, name.chars().next(), None),
        _ => Ok(None),
    }
}

fn in_base<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([number]) = call.positional() else { return Ok(None) };
    if cx.symbolic_int(number).is_none() {
        return Ok(None);
    }
    let base = base_of(if call.name == "hex" { 'x' } else { call.name.chars().next().unwrap_or('d') });
    let (number, function) = (number.clone().unbind(), call.callee.clone().unbind());
    Ok(Some(pending(cx, call.run()?, call.name, 1, move |cx| {
        numerals::written(cx, number.bind(cx.py), base?, |number| function.bind(cx.py).call1((number,)))
    })))
}

/// The base in which a presentation type writes an integer's digits, if it does.
pub(super) fn base_of(presentation: char) -> Option<u32> {
    match presentation {
        'b' => Some(2),
        'o' => Some(8),
        'x' | 'X' => Some(16),
        'c' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%' => None,
        _ => Some(10),
    }
}

/// One field of an f-string. `conversion` is `s`, `r` or `a`.
pub fn format_field<'py>(
    cx: Cx<'py>,
    value: &Obj<'py>,
    conversion: Option<char>,
    spec: Option<&Obj<'py>>,
) -> Modelled<'py> {
    let has_symbolic_spec = spec.is_some_and(|spec| is_tagged(cx, spec));
    let spec = spec.filter(|spec| has_symbolic_spec || spec.len().is_ok_and(|len| len > 0));
    if conversion.is_some() && spec.is_some() {
        let converted = ops::format_field(cx, value, conversion, None)?;
        return ops::format_field(cx, &converted, None, spec).map(Some);
    }
    if is_followed(value, conversion) {
        return ops::format_plainly(value, conversion, spec).map(Some);
    }
    if !has_symbolic_spec && !reach::expose(cx, [value]) {
        return Ok(None);
    }
    let result = ops::format_plainly(value, conversion, spec);
    if result.is_err() && (has_symbolic_spec || !value.is_exact_instance_of::<PyString>()) {
        ops::lose_unless_mistyped(cx, &result, || "format".to_owned());
    }
    let (result, depth) = (result?, pending_depth(cx, value) + 1);
    let is_str = value.is_exact_instance_of::<PyString>();
    if is_str && spec.is_none() && matches!(conversion, None | Some('s')) {
        return Ok(Some(value.clone()));
    }
    if has_symbolic_spec || depth > MAX_DEPTH || !is_str && !value.is_exact_instance_of::<PyInt>() {
        return Ok(Some(opaque(cx, result, "format")));
    }
    let (value, spec) = (value.clone().unbind(), spec.map(|spec| spec.clone().unbind()));
    Ok(Some(pending(cx, result, "format", depth, move |cx| {
        formatted(cx, value.bind(cx.py), conversion, spec.as_ref().map(|spec| spec.bind(cx.py)))
    })))
}

/// Whether an instrumented method makes the string, which then has its own tag.
fn is_followed(value: &Obj<'_>, conversion: Option<char>) -> bool {
    if !has_heap_type(value) {
        return false;
    }
    let object = value.py().get_type::<PyAny>();
    let is_default = |name| {
        let found = instrumented::lookup(&value.get_type(), name).zip(instrumented::lookup(&object, name));
        found.is_some_and(|(own, default)| own.is(&default))
    };
    let chain: &[&str] = match conversion {
        None => &["__format__", "__str__", "__repr__"],
        Some('s') => &["__str__", "__repr__"],
        Some('r') => &["__repr__"],
        Some(_) => return false,
    };
    chain.iter().find(|name| !is_default(name)).is_none_or(|name| instrumented::method(value, name).is_some())
}

/// A symbolic `int` or `str`, converted or laid out by a concrete specification, but not both.
fn formatted<'py>(
    cx: Cx<'py>,
    value: &Obj<'py>,
    conversion: Option<char>,
    spec: Option<&Obj<'py>>,
) -> Option<Obj<'py>> {
    let write = |value: &Obj<'py>| ops::format_plainly(value, conversion, spec);
    let spec: Vec<char> =
        spec.map(units).unwrap_or_default().into_iter().map(char::from_u32).collect::<Option<_>>()?;
    if value.is_instance_of::<PyInt>() {
        return numerals::written(cx, value, base_of(spec.last().copied().unwrap_or('d'))?, write);
    }
    let (subject, result) = (Operand::read(cx, value)?, write(value).ok()?);
    if conversion.is_some() {
        quoted(cx, subject, &result)
    } else {
        Layout::parse(&spec)?.apply(cx, &subject, &result)
    }
}

/// The `repr` of a string in which nothing needs escaping.
fn quoted<'py>(cx: Cx<'py>, subject: Operand<'py>, result: &Obj<'py>) -> Option<Obj<'py>> {
    let mut subject = subject.bounded(cx)?;
    let literal = CharClass::range(' ', '~').intersection(&CharClass::chars("'\\").complement());
    subject.split_on(cx, &literal).then(|| {
        subject.rewritten(cx, result, &CharClass::chars("'"), |arena, text| {
            let quote = Text::literal(arena, "'");
            Text::concat(arena, &[quote.clone(), text.clone(), quote])
        })
    })
}

/// How a string is cut and padded.
pub(super) struct Layout {
    pub fill: char,
    /// `<`, `>` or `^`.
    pub align: char,
    pub width: usize,
    pub precision: Option<usize>,
}

impl Layout {
    /// Reads a specification that the interpreter has accepted for a string.
    fn parse(spec: &[char]) -> Option<Layout> {
        let (fill, align, rest) = match spec {
            [fill, align @ ('<' | '>' | '^'), rest @ ..] => (Some(*fill), *align, rest),
            [align @ ('<' | '>' | '^'), rest @ ..] => (None, *align, rest),
            rest => (None, '<', rest),
        };
        let fill = fill.unwrap_or(if rest.first() == Some(&'0') { '0' } else { ' ' });
        Layout::sized(fill, align, rest.iter().collect::<String>().trim_end_matches('s'))
    }

    /// With the width and the precision read from `width.precision`, of which either may be missing.
    pub fn sized(fill: char, align: char, sizes: &str) -> Option<Layout> {
        let number = |digits: &str| {
            if digits.is_empty() { Some(0) } else { digits.parse().ok().filter(|&n| n <= MAX_WIDTH) }
        };
        let (width, precision) = match sizes.split_once('.') {
            Some((width, precision)) => (width, Some(number(precision)?)),
            None => (sizes, None),
        };
        Some(Layout { fill, align, width: number(width)?, precision })
    }

    pub fn apply<'py>(&self, cx: Cx<'py>, subject: &Operand<'py>, result: &Obj<'py>) -> Option<Obj<'py>> {
        (subject.text.depth() < MAX_DEPTH).then(|| {
            subject.rewritten(cx, result, &CharClass::range(self.fill, self.fill), |arena, text| {
                let text =
                    self.precision.map_or_else(|| text.clone(), |precision| text.take(arena, precision));
                let fill = arena.int(u32::from(self.fill));
                text.padded(arena, self.width, fill, |missing| match self.align {
                    '<' => 0,
                    '>' => missing,
                    _ => missing / 2,
                })
            })
        })
    }
}
