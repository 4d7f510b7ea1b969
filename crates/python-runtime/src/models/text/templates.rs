//! `template % values` and `template.format(...)`.
//!
//! The interpreter makes the string. Only when something inspects it is the template taken apart, to format each field
//! again with terms.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyString, PyTuple};

use super::formatting::{Layout, base_of};
use super::numerals;
use super::operand::{Operand, is_tagged};
use super::state::{opaque, pending, pending_depth};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::{Modelled, containers};
use crate::object::Obj;
use crate::registry::Registry;
use crate::{ops, reach};

const MAX_DEPTH: usize = 24;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    registry.model("builtins", "str.format", format)
}

/// The values for a template's fields.
struct Values {
    positional: Vec<Py<PyAny>>,
    named: Option<Py<PyDict>>,
}

type Fill = for<'py> fn(Cx<'py>, &str, &Values) -> Option<Vec<Obj<'py>>>;

impl Values {
    fn at<'py>(&self, py: Python<'py>, index: usize) -> Option<Obj<'py>> {
        Some(self.positional.get(index)?.bind(py).clone()).filter(is_scalar)
    }

    fn named<'py>(&self, py: Python<'py>, name: &str) -> Option<Obj<'py>> {
        self.named.as_ref()?.bind(py).get_item(name).ok()?.filter(is_scalar)
    }

    /// Tags the result of filling in the template, as `fill` will do again if it is inspected.
    fn attach<'py>(
        self,
        cx: Cx<'py>,
        template: &Obj<'py>,
        result: PyResult<Obj<'py>>,
        operation: &'static str,
        fill: Fill,
    ) -> Modelled<'py> {
        if result.is_err() {
            ops::lose_unless_mistyped(cx, &result, || operation.to_owned());
        }
        let named = self.named.iter().flat_map(|named| named.bind(cx.py).values());
        let values = self.positional.iter().map(|value| value.bind(cx.py).clone()).chain(named);
        let depth = 1 + values.map(|value| pending_depth(cx, &value)).max().unwrap_or(0);
        let result = result?;
        let Some(template) = template.extract::<String>().ok().filter(|_| depth < MAX_DEPTH) else {
            return Ok(Some(opaque(cx, result, operation)));
        };
        Ok(Some(pending(cx, result, operation, depth, move |cx| {
            ops::concatenate(cx, &fill(cx, &template, &self)?).ok()
        })))
    }
}

/// Whether formatting it again later gives the same string, and runs none of the user's code.
fn is_scalar(value: &Obj<'_>) -> bool {
    value.is_none()
        || value.is_exact_instance_of::<PyString>()
        || value.is_exact_instance_of::<PyInt>()
        || value.is_exact_instance_of::<PyFloat>()
        || value.is_exact_instance_of::<PyBool>()
}

fn format<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(template) = call.receiver.as_ref().filter(|template| !is_tagged(cx, template)) else {
        return Ok(None);
    };
    if !reach::expose(cx, &call.operands()) {
        return Ok(None);
    }
    let named = call.keywords.as_ref().map(|named| named.copy().map(Bound::unbind)).transpose()?;
    let values = Values { positional: call.args.iter().map(|value| value.clone().unbind()).collect(), named };
    values.attach(cx, template, call.run(), "str.format", fill_braces)
}

fn fill_braces<'py>(cx: Cx<'py>, template: &str, values: &Values) -> Option<Vec<Obj<'py>>> {
    type Field<'py> = (Obj<'py>, Option<String>, Option<Obj<'py>>, Option<char>);
    let fields = cx.py.import("_string").ok()?.call_method1("formatter_parser", (template,)).ok()?;
    let (mut parts, mut automatic) = (Vec::new(), 0..);
    for field in fields.try_iter().ok()? {
        let (literal, name, spec, conversion): Field<'py> = field.ok()?.extract().ok()?;
        parts.push(literal);
        let (Some(name), Some(spec)) = (name, spec) else { continue };
        if name.contains(['.', '[']) || spec.contains("{").ok()? {
            return None;
        }
        let index = if name.is_empty() { automatic.next() } else { name.parse().ok() };
        let value = index.map_or_else(|| values.named(cx.py, &name), |index| values.at(cx.py, index))?;
        parts.push(ops::format_field(cx, &value, conversion, Some(&spec)).ok()?);
    }
    Some(parts)
}

/// `template % values`.
pub(super) fn interpolate<'py>(cx: Cx<'py>, template: &Obj<'py>, given: &Obj<'py>) -> Modelled<'py> {
    let is_spread = given.is_instance_of::<PyTuple>() || given.is_instance_of::<PyDict>();
    let applies = template.is_exact_instance_of::<PyString>()
        && !is_tagged(cx, template)
        && !(is_spread && cx.with(|run| containers::is_symbolic(run, given)));
    if !applies || !reach::expose(cx, [given]) {
        return Ok(None);
    }
    let positional =
        given.cast::<PyTuple>().map_or_else(|_| vec![given.clone()], |tuple| tuple.iter().collect());
    let named = given.cast_exact::<PyDict>().ok().map(|named| named.copy().map(Bound::unbind)).transpose()?;
    let values = Values { positional: positional.into_iter().map(Bound::unbind).collect(), named };
    values.attach(cx, template, template.rem(given), "str % values", fill_percents)
}

fn fill_percents<'py>(cx: Cx<'py>, mut template: &str, values: &Values) -> Option<Vec<Obj<'py>>> {
    let string = |text: &str| PyString::new(cx.py, text).into_any();
    let (mut parts, mut automatic) = (Vec::new(), 0..);
    while let Some((literal, field)) = template.split_once('%') {
        parts.push(string(literal));
        if let Some(rest) = field.strip_prefix('%') {
            parts.push(string("%"));
            template = rest;
            continue;
        }
        let (value, field) = match field.strip_prefix('(') {
            Some(keyed) => {
                keyed.split_once(')').and_then(|(name, rest)| Some((values.named(cx.py, name)?, rest)))?
            }
            None => (values.at(cx.py, automatic.next()?)?, field),
        };
        let end = field.find(|letter: char| !"#0- +.0123456789".contains(letter))?;
        let (options, presentation) = (&field[..end], field[end..].chars().next()?);
        parts.push(percent_field(cx, &value, options, presentation)?);
        template = &field[end + presentation.len_utf8()..];
    }
    parts.push(string(template));
    Some(parts)
}

fn percent_field<'py>(cx: Cx<'py>, value: &Obj<'py>, options: &str, presentation: char) -> Option<Obj<'py>> {
    let field = PyString::new(cx.py, &format!("%{options}{presentation}"));
    let write = |value: &Obj<'py>| field.rem((value,));
    let result = write(value).ok()?;
    match presentation {
        _ if cx.tag_of(value).is_none() => Some(result),
        'd' | 'i' | 'u' | 'o' | 'x' | 'X' => numerals::written(cx, value, base_of(presentation)?, write),
        's' | 'r' | 'a' => {
            let converted = ops::format_field(cx, value, Some(presentation), None).ok()?;
            let sizes = options.trim_start_matches(['#', '0', '-', ' ', '+']);
            let layout = Layout::sized(' ', if options.contains('-') { '<' } else { '>' }, sizes)?;
            layout.apply(cx, &Operand::read(cx, &converted)?, &result)
        }
        _ => None,
    }
}
