//! Arrays, in two models.
//!
//! With *cells*, each element has a shadow of its own, and a symbolic index splits the path until it has one value. In
//! the *theory* of arrays the whole array is one term, and a symbolic index goes into `select` and `store`. Every array
//! starts with cells, and can change at its first symbolic index. References have no terms, so they stay in cells.

use std::collections::BTreeMap;
use std::rc::Rc;

use pathcomb_jvm_class::Primitive;
use pathcomb_model::{FindingKind, Path};
use pathcomb_term::{Const, Op, Scalar, Sort, Term};
use pathcomb_theory::Text;
use pathcomb_theory::word::{Relation, Sign, relate};

use crate::{Concrete, Contents, Machine, ObjectId, Shadow, Value};

/// Unless the settings insist, a longer array stays in cells, as each of its elements would be in every query.
const MAX_THEORY: usize = 256;
/// The most runs of equal values in a constant table that is read through a chain of choices.
const MAX_RUNS: usize = 280;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ArrayModel {
    /// The theory for short arrays of numbers, and cells for the rest.
    #[default]
    Auto,
    Theory,
    Cells,
}

/// Where an element that has no cell gets its shadow.
#[derive(Clone, Default)]
enum Source {
    #[default]
    None,
    Input(Path),
    Text(Rc<Text>),
}

#[derive(Clone, Default)]
pub(crate) struct Array {
    length: Shadow,
    cells: BTreeMap<usize, Value>,
    source: Source,
    /// In the theory of arrays. It then stands for the cells and the source.
    whole: Option<Term>,
    /// The lengths of the arrays that were made with this one, outermost first.
    inner_lengths: Vec<Value>,
}

impl Array {
    pub fn is_symbolic(&self) -> bool {
        self.length.is_some() || self.has_symbolic_elements()
    }

    fn has_symbolic_elements(&self) -> bool {
        self.whole.is_some()
            || !matches!(self.source, Source::None)
            || self.cells.values().any(Value::is_symbolic)
    }
}

impl Machine {
    fn array(&mut self, id: ObjectId) -> &mut Array {
        self.object_mut(id).array.get_or_insert_default()
    }

    /// None for an array of references.
    pub fn component(&self, array: ObjectId) -> Option<Primitive> {
        Primitive::from_letter(self.class(array).strip_prefix('[')?.chars().next()?)
    }

    pub fn array_length(&self, id: ObjectId) -> Value {
        let object = self.object(id);
        let shadow = object.array.as_ref().map(|array| array.length.clone()).unwrap_or_default();
        Value { concrete: Concrete::Int(object.size.unwrap_or(0) as i32), shadow }
    }

    pub fn set_array_length(&mut self, id: ObjectId, length: Shadow) {
        self.array(id).length = length;
    }

    /// The element at an index, whose real value is given. Calls of the JDK leave shadows as they were until a model
    /// sets them, so this serves for the contents before a call too.
    pub fn element(&mut self, id: ObjectId, index: usize, actual: Concrete) -> Value {
        let Some(array) = &self.object(id).array else { return self.value(actual) };
        if let Some(cell) = array.cells.get(&index).filter(|_| array.whole.is_none()) {
            return self.carry(actual, cell);
        }
        let shadow = self.derived(id, index);
        // Code that is not followed may have written here.
        if self.agrees(&shadow, actual) {
            self.checked(actual, shadow, String::new)
        } else {
            self.value(actual)
        }
    }

    /// All the elements, given the real ones: [`Machine::contents`], or an entry of [`Call::before`](crate::Call::before).
    /// A path that depends on their number must [fix](Machine::fix) the length.
    pub fn elements(&mut self, id: ObjectId, contents: &Contents) -> Option<Vec<Value>> {
        let Contents::Items(items) = contents else { return None };
        Some(items.iter().enumerate().map(|(index, &item)| self.element(id, index, item)).collect())
    }

    pub fn set_element(&mut self, id: ObjectId, index: usize, value: Value) {
        if let Some(whole) = self.array(id).whole
            && let Some(term) = self.number(&value)
        {
            let at = self.arena.int(index);
            self.array(id).whole = self.arena.try_apply(Op::Store, &[whole, at, term]).ok();
        }
        self.array(id).cells.insert(index, value);
    }

    /// Says that a `char[]`, or a `byte[]` of ASCII, has the length and the units of a text.
    pub fn set_array_text(&mut self, id: ObjectId, text: Text) {
        let length = Shadow::int(text.len().term());
        *self.array(id) = Array { length, source: Source::Text(Rc::new(text)), ..Array::default() };
    }

    /// The text that an array was set to, unless an element has been written since.
    pub fn array_text(&self, id: ObjectId) -> Option<Text> {
        match self.object(id).array.as_deref()? {
            Array { source: Source::Text(text), cells, whole: None, .. } if cells.is_empty() => {
                Some(Text::clone(text))
            }
            _ => None,
        }
    }

    /// Gives an array the shadows of another.
    pub fn copy_array(&mut self, from: ObjectId, to: ObjectId) {
        self.object_mut(to).array = self.object(from).array.clone();
    }

    pub(crate) fn set_input_array(&mut self, id: ObjectId, path: Path, items: Vec<Value>) {
        let length = Shadow::int(self.input_length(path));
        let has_variables = self.component(id).is_some() && items.iter().all(Value::is_symbolic);
        let source = if has_variables { Source::Input(path) } else { Source::None };
        *self.array(id) =
            Array { length, source, cells: items.into_iter().enumerate().collect(), ..Array::default() };
    }

    /// Checks the lengths of a new array, and says whether it can be made.
    pub(crate) fn check_lengths(&mut self, lengths: &[Value]) -> bool {
        const MODEST: usize = 4_096;
        for length in lengths.iter().filter(|length| length.is_symbolic()) {
            let Some(length) = self.int(length) else { continue };
            let (is_natural, is_modest) =
                (self.arena.at_least(length, 0), self.arena.at_most(length, MODEST));
            if !self.check(FindingKind::Exception, is_natural) {
                return false;
            }
            self.branch_on_size(is_modest);
        }
        true
    }

    pub(crate) fn set_new_array(&mut self, id: ObjectId, lengths: &[Value]) {
        if let [length, inner @ ..] = lengths
            && lengths.iter().any(Value::is_symbolic)
        {
            *self.array(id) =
                Array { length: length.shadow.clone(), inner_lengths: inner.to_vec(), ..Array::default() };
        }
    }

    /// Checks an index, and gives its real value if it is in range.
    pub(crate) fn check_index(&mut self, id: ObjectId, index: &Value) -> Option<usize> {
        let length = self.array_length(id);
        if index.is_symbolic() || length.is_symbolic() {
            let (index, length, zero) = (self.int(index)?, self.int(&length)?, self.arena.int(0));
            let is_natural = relate(&mut self.arena, Relation::AtLeast(Sign::Signed), index, zero);
            let is_short = relate(&mut self.arena, Relation::Less(Sign::Signed), index, length);
            let is_in_range = self.arena.and(is_natural, is_short);
            self.check(FindingKind::OutOfBounds, is_in_range);
        }
        usize::try_from(index.concrete.whole()?).ok().filter(|&index| Some(index) < self.size(id))
    }

    /// A load from an index that has been checked.
    pub(crate) fn load(&mut self, id: ObjectId, index: &Value, at: usize, actual: Concrete) -> Value {
        if let Some(term) = index.is_symbolic().then(|| self.int(index)).flatten() {
            let selected = self.look_up(id, term).or_else(|| {
                let whole = self.whole(id)?;
                Some(self.arena.apply(Op::Select, &[whole, term]))
            });
            if let Some(shadow) =
                selected.map(|term| self.shadow_in(id, term)).filter(|it| self.agrees(it, actual))
            {
                return self.checked(actual, shadow, String::new);
            }
            self.fix(term);
        }
        let inner_lengths = self.object(id).array.as_ref().filter(|array| !array.cells.contains_key(&at));
        if let Some(lengths) = inner_lengths.map(|array| array.inner_lengths.clone())
            && let Some(inner) = actual.object().filter(|&inner| self.object(inner).array.is_none())
            && lengths.first().is_some_and(|length| length.concrete == self.array_length(inner).concrete)
        {
            self.set_new_array(inner, &lengths);
        }
        self.element(id, at, actual)
    }

    /// A store at an index that has been checked.
    pub(crate) fn store(&mut self, id: ObjectId, index: &Value, at: usize, value: Value) {
        let (actual, index) = (value.concrete, index.is_symbolic().then(|| self.int(index)).flatten());
        match (index, index.and_then(|_| self.whole(id).zip(self.number(&value)))) {
            (Some(index), Some((whole, number))) => {
                self.array(id).whole = self.arena.try_apply(Op::Store, &[whole, index, number]).ok();
            }
            _ => {
                index.and_then(|index| self.fix(index));
                if value.is_symbolic() || self.object(id).array.is_some() {
                    self.set_element(id, at, value);
                }
            }
        }
        if let Contents::Items(items) | Contents::Head(items) = &mut self.object_mut(id).contents
            && let Some(item) = Rc::make_mut(items).get_mut(at)
        {
            *item = actual;
        }
    }

    fn number(&mut self, value: &Value) -> Option<Term> {
        self.int(value).or_else(|| self.float(value))
    }

    fn shadow_in(&self, id: ObjectId, term: Term) -> Shadow {
        match self.component(id) {
            Some(Primitive::Float | Primitive::Double) => Shadow::Float(term),
            Some(Primitive::Long) => Shadow::long(term),
            _ => Shadow::int(term),
        }
    }

    /// The shadow of an element that has no cell to go by.
    fn derived(&mut self, id: ObjectId, index: usize) -> Shadow {
        let Array { whole, source, .. } = self.array(id);
        match (*whole, source.clone(), self.component(id)) {
            (Some(whole), ..) => {
                let at = self.arena.int(index);
                let term = self.arena.apply(Op::Select, &[whole, at]);
                self.shadow_in(id, term)
            }
            (_, Source::Input(path), Some(component)) => self.input_number(path.item(index), component),
            (_, Source::Text(text), _) => Shadow::int(text.unit(&mut self.arena, index)),
            _ => Shadow::None,
        }
    }

    /// Reads a table of constants through a chain of choices, which comparisons turn into ranges of the index.
    fn look_up(&mut self, id: ObjectId, index: Term) -> Option<Term> {
        let is_constant = self.object(id).array.as_ref().is_none_or(|array| !array.is_symbolic());
        if self.settings.arrays != ArrayModel::Auto || !is_constant || self.component(id).is_none() {
            return None;
        }
        let (Contents::Items(items) | Contents::Head(items)) = self.contents(id).clone() else { return None };
        let mut ends: Vec<usize> = (1..items.len()).filter(|&at| items[at - 1] != items[at]).collect();
        // Of a large table, such as one of all characters, only the start is read in this way.
        let known = ends.get(MAX_RUNS).copied().unwrap_or(items.len());
        ends.truncate(MAX_RUNS);
        let is_known = self.arena.at_most(index, known.checked_sub(1)?);
        if Some(known) < self.size(id) && !self.branch_on_size(is_known) {
            return None;
        }
        let mut chain = self.number(&items[known - 1].into())?;
        for end in ends.into_iter().rev() {
            let (is_within, value) =
                (self.arena.at_most(index, end - 1), self.number(&items[end - 1].into())?);
            // A damaged log may give an array elements of several kinds.
            chain = self.arena.try_apply(Op::Ite, &[is_within, value, chain]).ok()?;
        }
        Some(chain)
    }

    /// The array as one term, if it is to be in the theory of arrays.
    fn whole(&mut self, id: ObjectId) -> Option<Term> {
        if let Some(whole) = self.array(id).whole {
            return Some(whole);
        }
        let element = match self.component(id).filter(|_| self.settings.arrays != ArrayModel::Cells)? {
            Primitive::Float => Scalar::Float32,
            Primitive::Double => Scalar::Float64,
            _ => Scalar::Int,
        };
        let length = self.int(&self.array_length(id))?;
        let is_short = |capacity: &usize, model| model == ArrayModel::Theory || *capacity <= MAX_THEORY;
        let capacity = self.bound(length).filter(|capacity| is_short(capacity, self.settings.arrays))?;
        let Contents::Items(items) = self.contents(id).clone() else { return None };
        let zero = self.arena.constant(Const::zero(element.into()));
        let mut whole = self.arena.constant(Const::zero(Sort::Array(Scalar::Int, element)));
        for index in 0..capacity {
            let term = match items.get(index) {
                Some(&item) => {
                    let value = self.element(id, index, item);
                    self.number(&value)?
                }
                None => match self.derived(id, index) {
                    Shadow::Word(word) => word.term,
                    Shadow::Float(term) => term,
                    _ => zero,
                },
            };
            if term != zero {
                let at = self.arena.int(index);
                whole = self.arena.try_apply(Op::Store, &[whole, at, term]).ok()?;
            }
        }
        self.array(id).whole = Some(whole);
        Some(whole)
    }
}
