//! The values that fit a type, given how the code uses them.

use pathcomb_c_code::{CType, CTypeId, FunctionId};
use pathcomb_c_machine::Form;
use pathcomb_model::Shape;
use pathcomb_term::Domain;
use pathcomb_theory::word::Sign;

use super::Discovery;
use super::flow::Subject;
use super::kinds::{Kinds, domain};
use super::names::{self, Measure};
use super::tables::{ARRAY, BYTES, FUNCTION, INT, Input, NULL, TEXT};
use super::usage::{Nullness, Usage};
use crate::plan::{Fixed, Recipe};

/// An array that is a field takes at most this many items from the case.
const MAX_ITEMS: u64 = 16;
const MAX_CALLBACKS: usize = 4;

/// A place for a value: a parameter, a field, or an item of either.
#[derive(Clone, Copy)]
pub struct Want<'a> {
    pub name: &'a str,
    pub ty: CTypeId,
    pub usage: Usage,
    /// The usage of what it points to.
    pub inner: Usage,
    /// What gives the number of its items.
    pub extent: Extent,
    pub is_field: bool,
    /// Whether another parameter is a text that is only read.
    pub has_source: bool,
    /// Whether another is a position that the code takes on trust.
    pub has_free_position: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Unstated,
    /// A number of this measure, which can be as large as this domain.
    Stated(Measure, Domain),
    End,
}

impl Want<'_> {
    /// The place that it points to.
    fn item(self, ty: CTypeId) -> Self {
        Want {
            ty,
            usage: self.inner,
            inner: Usage::default(),
            extent: Extent::Unstated,
            has_source: false,
            ..self
        }
    }
}

impl Discovery<'_> {
    /// None for a type of which we can make only zeros.
    pub(super) fn input(&mut self, want: Want<'_>) -> Option<Input> {
        let code = self.code;
        Some(match *code.plain(want.ty) {
            CType::Integer { .. } if code.is_truth(want.ty) => self.word(Domain::Bit),
            // Larger ones make only sizes that no memory has.
            CType::Integer { width: 32.., .. }
                if self.has_unsized_array
                    && !want.is_field
                    && (names::is_dimension(want.name) || names::measuring(want.name).is_some()) =>
            {
                self.word(Domain::Byte)
            }
            CType::Integer { width, sign, .. } => self.word(domain(width, sign)),
            CType::Enumeration { width, sign, ref members, .. } => self.member(members, width, sign),
            CType::Float { .. } => self.tables.input(Shape::Float, Recipe::Float),
            CType::Record { .. } => self.object(code.bare(want.ty))?,
            CType::Array { item, count } => self.field_array(want, item, count?)?,
            CType::Pointer(target) => {
                let pointer = self.pointer(want, target)?;
                self.or_null(pointer, want)
            }
            _ => return None,
        })
    }

    pub(super) fn word(&mut self, domain: Domain) -> Input {
        self.tables.input(Shape::Word(domain), Recipe::Word(domain))
    }

    pub(super) fn range(&mut self, low: i64, high: i64) -> Input {
        self.tables.input(Shape::Range(low, high), Recipe::Range)
    }

    fn member(&mut self, members: &[(String, i128)], width: u8, sign: Sign) -> Input {
        let mut values: Vec<i128> = members.iter().map(|(_, value)| *value).collect();
        values.sort_unstable();
        values.dedup();
        // A last member such as `COLOR_COUNT` only counts the others.
        let is_counter = |name: &str| names::has_word(name, &["count", "max", "num", "last", "total", "end"]);
        if members.len() > 2
            && members.last().is_some_and(|(name, value)| is_counter(name) && values.last() == Some(value))
        {
            values.pop();
        }
        match (values.first().map(|&low| i64::try_from(low)), values.last().map(|&high| i64::try_from(high)))
        {
            (None, _) => self.word(domain(width, sign)),
            (Some(Ok(low)), Some(Ok(high))) if high.abs_diff(low) < values.len() as u64 => {
                self.range(low, high)
            }
            _ => {
                let listed = members.iter().filter(|(_, value)| values.contains(value));
                let constants = listed
                    .map(|(name, value)| self.tables.constant(name, INT, Fixed::Integer(*value)))
                    .collect();
                self.tables.choice(constants)
            }
        }
    }

    fn field_array(&mut self, want: Want<'_>, item: CTypeId, count: u64) -> Option<Input> {
        if self.code.is_byte(item) {
            let shape = if self.code.is_character(item) { Shape::Text(TEXT) } else { Shape::Bytes(BYTES) };
            return Some(self.tables.input(shape, Recipe::Characters));
        }
        let input = self.input(Want { ty: item, ..want })?;
        let count = count.min(if self.code.holds_pointers(item) { MAX_ITEMS / 4 } else { MAX_ITEMS });
        Some(self.tables.tuple(vec![input.shape; count as usize], Recipe::Items(Box::new(input.recipe))))
    }

    pub(super) fn or_null(&mut self, pointer: Input, want: Want<'_>) -> Input {
        let record = self.code.pointed_record(want.ty);
        // Something has to end a chain, whether or not the code expects it.
        let is_link = record.is_some_and(|record| {
            want.is_field && self.is_recursive(record) || self.objects.starts_from_null(self.code, record)
        });
        let null = match want.usage.nullness {
            Nullness::Tested => self.tables.null(),
            Nullness::Untested if !is_link => return pointer,
            _ => self.tables.constant("NULL", NULL, Fixed::DoubtfulNull),
        };
        self.tables.choice(if is_link { vec![null, pointer] } else { vec![pointer, null] })
    }

    fn pointer(&mut self, want: Want<'_>, target: CTypeId) -> Option<Input> {
        let (code, usage) = (self.code, want.usage);
        if let CType::Function { .. } = code.plain(target) {
            return self.callback(want, target);
        } else if code.is_file(target) {
            return Some(Input { shape: self.tables.form(Form::STREAM), recipe: Recipe::Stream });
        } else if code.is_byte(target) || code.is_character(target) {
            return self.units(want, target);
        }
        let is_sized = want.extent != Extent::Unstated;
        let is_cursor = code.pointee(target).is_some() && !usage.is_indexed && want.inner.is_dereferenced();
        if is_sized && is_cursor {
            return self.cell(Want { extent: want.extent, ..want.item(target) });
        }
        let is_made = code.record(target).is_some_and(|record| self.objects.makers.contains_key(&record));
        let has_items = usage.is_indexed || is_sized && !is_made;
        if usage.is_only_written() && !want.is_field && has_items {
            return Some(self.room(want));
        } else if !is_sized && (!usage.is_indexed || is_made) {
            return if code.record(target).is_some() {
                self.object(code.bare(target))
            } else {
                self.cell(want.item(target))
            };
        } else if !is_sized && usage.is_written_first && !want.is_field && !code.holds_pointers(target) {
            return Some(self.ample(true));
        }
        let mut item = want.item(target);
        let is_listed = code.pointee(target).is_some();
        let is_terminated =
            is_listed && (!is_sized && want.inner.nullness != Nullness::Untested || want.name == "argv");
        if is_terminated {
            item.usage.nullness = Nullness::Untested;
        }
        let item = self.input(item)?;
        let is_guessed = !is_sized && !is_terminated || usage.reaches_back;
        let recipe = Recipe::Array { item: Box::new(item.recipe), is_guessed, is_terminated };
        Some(self.tables.input(Shape::Collection { ty: ARRAY, element: item.shape }, recipe))
    }

    fn cell(&mut self, item: Want<'_>) -> Option<Input> {
        let item = self.input(item)?;
        Some(Input { shape: item.shape, recipe: Recipe::Cell(Box::new(item.recipe)) })
    }

    fn room(&mut self, want: Want<'_>) -> Input {
        match want.extent {
            Extent::Stated(_, domain) => self.tables.input(Shape::Word(domain), Recipe::Room(domain)),
            Extent::End => {
                self.tables.input(Shape::Word(Domain::Unsigned16), Recipe::Room(Domain::Unsigned16))
            }
            Extent::Unstated => self.ample(false),
        }
    }

    fn ample(&mut self, is_zeroed: bool) -> Input {
        Input { recipe: Recipe::AmpleRoom { is_zeroed }, ..self.tables.constant("room", BYTES, Fixed::Zeros) }
    }

    /// A pointer to characters, bytes or `void`.
    fn units(&mut self, want: Want<'_>, target: CTypeId) -> Option<Input> {
        let (code, usage) = (self.code, want.usage);
        let (is_character, is_void) = (code.is_character(target), *code.plain(target) == CType::Void);
        let is_written = usage.is_written && !code.is_const(target);
        let is_destination = is_written && names::is_destination(want.name);
        let is_filled = !want.is_field
            && (usage.is_only_written() || is_destination && usage.is_written_first && !usage.is_kept);
        let text = |it: &mut Self, recipe| it.tables.input(Shape::Text(TEXT), recipe);
        let bytes = |it: &mut Self, is_guessed| {
            if code.is_byte(target) {
                return it.tables.input(Shape::Bytes(BYTES), Recipe::Bytes { is_guessed });
            }
            let unit = it.word(Domain::Unsigned16);
            let recipe = Recipe::Array { item: Box::new(unit.recipe), is_guessed, is_terminated: false };
            it.tables.input(Shape::Collection { ty: ARRAY, element: unit.shape }, recipe)
        };
        if is_void && want.inner.is_dereferenced()
            || usage.reaches_back && want.extent == Extent::Unstated && usage.is_freed
        {
            return None;
        }
        Some(match want.extent {
            _ if usage.reaches_back => bytes(self, true),
            Extent::Unstated if is_void && !usage.is_dereferenced() => self.ample(true),
            Extent::Unstated if is_written && usage.is_written_first && !want.is_field => {
                self.ample(!is_filled)
            }
            Extent::Unstated if is_character || !is_void && usage.is_string => {
                let may_grow = is_written && (is_destination || want.has_source || want.is_field)
                    || want.is_field && usage.is_written;
                text(
                    self,
                    if may_grow {
                        Recipe::TextInRoom { is_sized: false }
                    } else {
                        Recipe::Text { is_guessed: want.has_free_position }
                    },
                )
            }
            Extent::Unstated => bytes(self, true),
            _ if is_filled && is_written => self.room(want),
            Extent::Stated(measure, _)
                if is_character && (usage.is_string || usage.is_kept && !is_written) =>
            {
                let has_room = matches!(measure, Measure::Size | Measure::Capacity) || is_destination;
                if is_written && usage.is_written_first && !want.is_field && !usage.is_kept {
                    self.room(want)
                } else if is_written && has_room || measure == Measure::Capacity {
                    let fields =
                        vec![self.tables.shape(Shape::Text(TEXT)), self.word(Domain::Unsigned16).shape];
                    self.tables.tuple(fields, Recipe::TextInRoom { is_sized: true })
                } else {
                    text(self, Recipe::Text { is_guessed: false })
                }
            }
            // It is cut short in place, so it had a zero after its length.
            Extent::Stated(Measure::Length, _)
                if is_character && usage.is_terminated && !usage.is_written_first && !is_destination =>
            {
                text(self, Recipe::Text { is_guessed: false })
            }
            _ => bytes(self, false),
        })
    }

    /// A stub, or a function of the program's that has the type.
    fn callback(&mut self, want: Want<'_>, ty: CTypeId) -> Option<Input> {
        let code = self.code;
        let CType::Function { result, parameters, is_variadic } = code.plain(ty) else { return None };
        let is_untyped = |ty: CTypeId| code.pointee(ty).is_some_and(|ty| *code.plain(ty) == CType::Void);
        let library = match parameters[..] {
            [size] if is_untyped(*result) && code.is_number(size) => Some("malloc"),
            [block, size]
                if is_untyped(*result)
                    && is_untyped(block)
                    && code.is_number(size)
                    && want.name.contains("realloc") =>
            {
                Some("realloc")
            }
            [block] if is_untyped(block) && (names::destroys(want.name) || want.name.contains("dealloc")) => {
                Some("free")
            }
            _ => None,
        };
        if let Some((name, function)) = library.and_then(|name| Some((name, code.find(name)?))) {
            return Some(self.tables.constant(name, FUNCTION, Fixed::Function(function)));
        }
        // An answer that never changes must not claim to have filled a buffer, or to order things.
        let is_filled =
            |&ty: &CTypeId| code.pointee(ty).is_some_and(|it| !code.is_const(it)) && !is_untyped(ty);
        let is_reader = parameters
            .windows(2)
            .any(|pair| is_untyped(pair[0]) && code.has_typedef(pair[1], &|name| name == "size_t"));
        let is_order =
            matches!(parameters[..], [first, second, ..] if first == second && !code.is_truth(*result));
        let is_free = matches!(code.plain(*result), CType::Integer { .. })
            && !is_order
            && !is_reader
            && !parameters.iter().any(is_filled);
        let mut inputs = vec![if is_free {
            self.tables.input(Shape::Word(Domain::Bit), Recipe::Stub)
        } else {
            self.tables.constant("stub", FUNCTION, Fixed::Stub)
        }];
        if code.record(*result).is_some() || *is_variadic && code.pointee(*result).is_some() {
            return None;
        }
        let fits = |&function: &FunctionId| {
            let own = code.function(function);
            let reads_untyped = |(index, &ty): (usize, &CTypeId)| {
                is_untyped(ty) && self.analysis.usage(Subject::Parameter(function, index)).is_dereferenced()
            };
            own.signature.as_ref().is_some_and(|signature| signature.result == *result)
                && code.parameters(function).iter().map(|it| it.ty).eq(parameters.iter().copied())
                && !parameters.is_empty()
                && !names::destroys(&own.name)
                && !parameters.iter().enumerate().any(reads_untyped)
        };
        let functions: Vec<FunctionId> =
            self.public.iter().copied().filter(fits).take(MAX_CALLBACKS).collect();
        for function in functions {
            inputs.push(self.tables.constant(
                &code.function(function).name,
                FUNCTION,
                Fixed::Function(function),
            ));
        }
        self.has_null_callback |= code.pointee(*result).is_some();
        Some(self.tables.choice(inputs))
    }
}
