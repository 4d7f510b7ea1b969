//! A `str`, `bytes` or `bytearray` as a model sees it.

use pathcomb_model::BranchKind;
use pathcomb_term::Arena;
use pathcomb_theory::{CharClass, Text};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyInt, PyString, PyTuple};

use super::mutation;
use super::state::{self, Known, Record};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::{Modelled, containers};
use crate::object::{Obj, code_points, small_int};
use crate::run::Tag;

/// The bounds that are tried in turn for a length. A longer text is concrete to what needs a bound.
const CAPACITIES: [usize; 4] = [16, 32, 64, 128];
/// Joining and stripping can widen a text's window beyond its length, up to this.
const MAX_WINDOW: usize = 256;
/// The longest text of a fixed length, such as a constant, that models look through.
pub(super) const MAX_FIXED: usize = 2048;

/// A text, symbolic or constant, with its present value.
#[derive(Clone)]
pub(super) struct Operand<'py> {
    pub object: Obj<'py>,
    pub is_str: bool,
    /// The present length.
    pub len: usize,
    pub text: Text,
    pub alphabet: CharClass,
    record: Option<u32>,
}

impl<'py> Operand<'py> {
    /// None for other types, and for a very long constant. An instance of a subclass is a constant.
    pub fn read(cx: Cx<'py>, object: &Obj<'py>) -> Option<Operand<'py>> {
        let (is_str, len) = (object.is_instance_of::<PyString>(), length(object)?);
        let operand =
            |text, alphabet, record| Operand { object: object.clone(), is_str, len, text, alphabet, record };
        if let Some((number, known)) = resolve(cx, object) {
            return Some(operand(
                cx.with(|run| state::narrowed(run, &known.text)),
                known.alphabet,
                Some(number),
            ));
        }
        let units = (len <= MAX_FIXED).then(|| units(object))?;
        let alphabet = CharClass::of(units.iter().copied());
        Some(operand(cx.terms(|arena| Text::constant(arena, units)), alphabet, None))
    }

    /// Another operand, if it is a `str` just when this one is.
    pub fn peer(&self, cx: Cx<'py>, object: &Obj<'py>) -> Option<Operand<'py>> {
        Operand::read(cx, object).filter(|peer| peer.is_str == self.is_str)
    }

    /// The present code points or bytes.
    pub fn units(&self) -> Vec<u32> {
        units(&self.object)
    }

    pub fn is_symbolic(&self) -> bool {
        self.record.is_some()
    }

    /// The operand with a bound on its length, splitting on sizes if it has none. None if it is too long.
    pub fn bounded(mut self, cx: Cx<'py>) -> Option<Operand<'py>> {
        self.text = cx.with(|run| state::narrowed(run, &self.text));
        let fits = |text: &Text, limit| text.capacity().is_some_and(|capacity| capacity <= limit);
        if self.text.len().fixed().is_some() {
            return fits(&self.text, MAX_FIXED).then_some(self);
        }
        // A bound from the program, such as `len(s) < 100`, may be far looser than the text needs.
        if fits(&self.text, CAPACITIES[1]) {
            return Some(self);
        }
        for capacity in CAPACITIES {
            let within = cx.terms(|arena| self.text.len().at_most(arena, capacity));
            cx.branch(BranchKind::Size, within, self.len <= capacity);
            if self.len <= capacity {
                self.text = cx.terms(|arena| self.text.narrowed(arena, 0, Some(capacity)));
                return fits(&self.text, MAX_WINDOW).then_some(self);
            }
        }
        None
    }

    /// The operand with its length decided, one unit at a time as a loop over it would.
    pub fn measured(mut self, cx: Cx<'py>) -> Option<Operand<'py>> {
        let limit = CAPACITIES[CAPACITIES.len() - 1];
        for len in self.text.len().low()..=self.len.min(limit) {
            cx.split(cx.terms(|arena| self.text.len().exceeds(arena, len)), self.len > len);
        }
        if self.len > limit && self.text.len().fixed().is_none() {
            return None;
        }
        self.text = cx.terms(|arena| self.text.narrowed(arena, self.len, Some(self.len)));
        (self.len <= MAX_FIXED).then_some(self)
    }

    /// The bounded operand if it is bytes or all ASCII, after a split on that.
    pub fn ascii(self, cx: Cx<'py>) -> Option<Operand<'py>> {
        let mut bounded = self.bounded(cx)?;
        (!bounded.is_str || bounded.split_on(cx, &CharClass::ascii())).then_some(bounded)
    }

    /// Splits on whether every unit of a bounded operand is in the class.
    pub fn split_on(&mut self, cx: Cx<'py>, class: &CharClass) -> bool {
        if self.alphabet.is_within(class) {
            return true;
        }
        let holds = self.units().into_iter().all(|unit| class.has(unit));
        cx.split(cx.terms(|arena| self.text.all_in(arena, class)), holds);
        if holds {
            self.restrict(cx, class);
        }
        holds
    }

    /// Notes that the steps so far keep every unit in the class.
    pub fn restrict(&mut self, cx: Cx<'py>, class: &CharClass) {
        self.alphabet = self.alphabet.intersection(class);
        cx.with(|run| {
            if let Some(Record::Known(known)) = self.record.map(|number| run.text.record(number)) {
                known.alphabet = self.alphabet.clone();
            }
        });
    }

    /// Tags a result whose units all come from this operand.
    pub fn part(&self, cx: Cx<'py>, value: Obj<'py>, text: Text) -> Obj<'py> {
        Known { text, alphabet: self.alphabet.clone() }.attach(cx, value)
    }

    /// Tags a result whose units come from this operand or from `added`.
    pub fn rewritten(
        &self,
        cx: Cx<'py>,
        value: &Obj<'py>,
        added: &CharClass,
        build: impl FnOnce(&mut Arena, &Text) -> Text,
    ) -> Obj<'py> {
        let text = cx.terms(|arena| build(arena, &self.text));
        Known { text, alphabet: self.alphabet.union(added) }.attach(cx, value.clone())
    }
}

/// The object's record and terms, made now if they were pending.
fn resolve<'py>(cx: Cx<'py>, object: &Obj<'py>) -> Option<(u32, Known)> {
    mutation::reconcile(cx, object);
    let Tag::Text(number) = cx.tag_of(object)? else { return None };
    let known = match cx.with(|run| run.text.record(number).clone()) {
        Record::Known(known) => known,
        Record::Concrete => return None,
        Record::Pending { recipe, operation, .. } => {
            let made = recipe(cx.inner()).filter(|made| units(made) == units(object));
            if made.is_none() {
                cx.lose(operation);
            }
            let made = made.and_then(|made| Operand::read(cx, &made));
            let known = made.map(|Operand { text, alphabet, .. }| Known { text, alphabet });
            cx.with(|run| *run.text.record(number) = known.clone().map_or(Record::Concrete, Record::Known));
            known?
        }
    };
    Some((number, known))
}

/// The length of a text, whatever a subclass says.
fn length(object: &Obj<'_>) -> Option<usize> {
    if object.is_instance_of::<PyString>() {
        // SAFETY: the object is a live string.
        return usize::try_from(unsafe { pyo3::ffi::PyUnicode_GetLength(object.as_ptr()) }).ok();
    }
    let bytes = object.cast::<PyBytes>().ok().map(|bytes| bytes.as_bytes().len());
    bytes.or_else(|| object.cast::<PyByteArray>().ok().map(|bytes| bytes.len()))
}

/// The code points or bytes of a text, and none for anything else.
pub(super) fn units(object: &Obj<'_>) -> Vec<u32> {
    let widen = |bytes: &[u8]| bytes.iter().map(|&byte| byte.into()).collect();
    if let Ok(text) = object.cast::<PyString>() {
        code_points(text)
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        widen(bytes.as_bytes())
    } else {
        object.cast::<PyByteArray>().map_or_else(|_| Vec::new(), |bytes| widen(&bytes.to_vec()))
    }
}

/// Whether it is exactly a `str`, `bytes` or `bytearray`.
pub(super) fn is_text(object: &Obj<'_>) -> bool {
    object.is_exact_instance_of::<PyString>()
        || object.is_exact_instance_of::<PyBytes>()
        || object.is_exact_instance_of::<PyByteArray>()
}

/// Whether it is a symbolic text.
pub(super) fn is_tagged<'py>(cx: Cx<'py>, object: &Obj<'py>) -> bool {
    is_text(object) && cx.tag_of(object).is_some()
}

/// Whether it is a text, an integer or None, which no method of a text calls back into.
pub(super) fn is_plain(object: &Obj<'_>) -> bool {
    object.is_none() || length(object).is_some() || object.is_instance_of::<PyInt>()
}

/// The items of a tuple whose length is concrete.
pub(super) fn fixed_tuple<'py>(cx: Cx<'py>, object: &Obj<'py>) -> Option<Vec<Obj<'py>>> {
    let tuple = object.cast::<PyTuple>().ok()?;
    cx.with(|run| !containers::is_symbolic(run, object)).then(|| tuple.iter().collect())
}

/// The value of an integer that models cannot keep symbolic, such as a width.
pub(super) fn pinned<'py>(cx: Cx<'py>, object: &Obj<'py>, operation: &str) -> Option<i64> {
    cx.pin(object, operation);
    small_int(object)
}

/// Whether something symbolic goes into the call, and making it twice would do no harm.
fn is_worth_modelling<'py>(cx: Cx<'py>, call: &Call<'py>) -> bool {
    let flatten = |operand: Obj<'py>| fixed_tuple(cx, &operand).unwrap_or_else(|| vec![operand]);
    let operands: Vec<_> = call.operands().into_iter().flat_map(flatten).collect();
    let is_harmless =
        |operand: &Obj<'py>| is_plain(operand) || operand.is_instance_of::<pyo3::types::PyType>();
    operands.iter().any(|operand| cx.tag_of(operand).is_some()) && operands.iter().all(is_harmless)
}

/// Models a call without effects: makes it, and lets `attach` give the result its terms or decline.
pub(super) fn pure<'py>(
    cx: Cx<'py>,
    call: &Call<'py>,
    attach: impl FnOnce(&Obj<'py>) -> Option<Obj<'py>>,
) -> Modelled<'py> {
    if !is_worth_modelling(cx, call) {
        return Ok(None);
    }
    Ok(call.run().ok().and_then(|result| attach(&result)))
}

/// Like [`pure`], for a call that raises for some values. `attach` is then given None, and records the check.
pub(super) fn fallible<'py>(
    cx: Cx<'py>,
    call: &Call<'py>,
    attach: impl FnOnce(Option<&Obj<'py>>) -> Option<Option<Obj<'py>>>,
) -> Modelled<'py> {
    if !is_worth_modelling(cx, call) {
        return Ok(None);
    }
    match call.run() {
        Ok(result) => Ok(attach(Some(&result)).flatten()),
        Err(error) if error.is_instance_of::<pyo3::exceptions::PyTypeError>(cx.py) => Ok(None),
        Err(error) => attach(None).map_or(Ok(None), |_| Err(error)),
    }
}

/// The text that a method is called on.
pub(super) fn receiver<'py>(cx: Cx<'py>, call: &Call<'py>) -> Option<Operand<'py>> {
    Operand::read(cx, call.receiver.as_ref()?)
}
