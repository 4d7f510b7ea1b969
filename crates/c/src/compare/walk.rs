//! Typed values in the interpreter's memory, and the ways by which a native program gets to the same.
//!
//! Whatever decides the form of a value goes on the path, so that two runs of one path show the same form.

use pathcomb_c_code::{Address, CType, CTypeId, Code, FloatKind, ObjectId};
use pathcomb_c_machine::{Bits, Machine, Sign, Val};
use pathcomb_model::{Seen, SeenItems, SeenText};
use pathcomb_term::Term;

use crate::discover::kinds::Kinds;
use crate::plan::{Contents, Plan, Script};
use crate::rules::members;
use crate::testfile::is_address;

const MAX_PARTS: usize = 1000;
/// How many pointers in a row are followed.
const MAX_DEPTH: usize = 8;
const MAX_TEXT: u64 = 4096;
/// The end of a larger block is not looked for.
const MAX_SEARCHED: u64 = 1 << 16;

/// What a way starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    Result,
    /// Of the last call.
    Argument(usize),
    Global(usize),
}

/// One leaf of a value. They come in the order in which [`leaves`] visits them.
#[derive(Clone, Debug)]
pub struct Sample {
    pub root: Root,
    /// The first leads into the root. Each other goes through the pointer that has been reached, and so far on.
    pub offsets: Vec<u64>,
    pub form: Form,
}

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Integer(Bits),
    Float(FloatKind),
    Null,
    /// It has at most so many bytes.
    Text(u64),
    /// How far a pointer is past an argument.
    Distance(usize),
    /// What has been written to the `FILE` that a pointer is to.
    Stream,
}

pub fn leaves(seen: &mut Seen, visit: &mut dyn FnMut(&mut Seen)) {
    match seen {
        Seen::Items(items) => items.items.iter_mut().for_each(|item| leaves(item, visit)),
        Seen::Object(_, fields) => fields.iter_mut().for_each(|(_, field)| leaves(field, visit)),
        Seen::Cycle(_) | Seen::Opaque(_) => {}
        leaf => visit(leaf),
    }
}

/// Something that is known by its name alone.
pub fn word(name: &str) -> Seen {
    Seen::Object(name.to_owned(), Vec::new())
}

pub struct Walk<'a> {
    pub machine: &'a mut Machine,
    pub code: &'a Code,
    pub plan: &'a Plan,
    pub script: &'a Script<'a>,
    /// The object of each of the script's blocks.
    pub blocks: Vec<ObjectId>,
    /// Where each argument of the last call points.
    pub arguments: Vec<Option<Address>>,
    /// If they are wanted.
    pub samples: Option<Vec<Sample>>,
    pub root: Root,
    pub offsets: Vec<u64>,
    /// The pointers that have led here.
    pub enclosing: Vec<Address>,
    pub parts: usize,
    /// For a global: the conditions that its parts have their first values.
    pub unchanged: Vec<Term>,
}

impl Walk<'_> {
    pub fn start(&mut self, root: Root) {
        (self.root, self.offsets, self.parts) = (root, vec![0], 0);
        self.unchanged.clear();
    }

    pub fn sample(&mut self, form: Form) {
        if let Some(samples) = &mut self.samples {
            samples.push(Sample { root: self.root, offsets: self.offsets.clone(), form });
        }
    }

    /// The bytes that the program starts with at an address, if that is in the global that is being walked.
    fn first_bytes(&self, address: Address) -> Option<&[u8]> {
        let Root::Global(index) = self.root else { return None };
        let bytes = self.code.globals[index].bytes.as_deref().filter(|_| self.enclosing.is_empty())?;
        Some(bytes.get(address.offset() as usize..).unwrap_or_default())
    }

    fn first_bits(&self, address: Address, size: u8) -> Option<u128> {
        let bytes = self.first_bytes(address)?.iter().take(size.into());
        Some(bytes.rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)))
    }

    fn opaque(&mut self, what: &str) -> Seen {
        self.unchanged.extend(self.enclosing.is_empty().then_some(Term::FALSE));
        Seen::Opaque(what.to_owned())
    }

    fn part(&mut self, address: Address, offset: u64, ty: CTypeId, bits: Option<(u8, u8)>) -> Seen {
        self.offsets.last_mut().into_iter().for_each(|last| *last += offset);
        let seen = self.value(Address(address.0 + offset), ty, bits);
        self.offsets.last_mut().into_iter().for_each(|last| *last -= offset);
        seen
    }

    /// `bits` is the shift and the width of a bit-field.
    pub fn value(&mut self, address: Address, ty: CTypeId, bits: Option<(u8, u8)>) -> Seen {
        let code = self.code;
        self.parts += 1;
        match *code.plain(ty) {
            _ if self.parts > MAX_PARTS => self.opaque("large value"),
            CType::Integer { width, sign, .. } | CType::Enumeration { width, sign, .. } => {
                let (shift, width) = bits.unwrap_or((0, width));
                self.number(address, Bits { shift, width, sign }, None)
            }
            CType::Float { kind: kind @ (FloatKind::Single | FloatKind::Double), .. } => {
                self.number(address, Bits { width: kind.width(), ..Bits::ADDRESS }, Some(kind))
            }
            CType::Pointer(target) => match self.cell(address, Bits::ADDRESS) {
                Ok(pointer) => {
                    let first = self.first_bits(address, 8).map(|bits| bits as u64);
                    let known = self.machine.known(pointer);
                    self.unchanged.extend(first.filter(|_| first != known).map(|_| Term::FALSE));
                    self.pointer(pointer, target)
                }
                Err(seen) => seen,
            },
            CType::Array { item, count: Some(count) } if is_letter(code, item) => self.text(address, count),
            CType::Array { item, count } => self.items(address, item, count.unwrap_or(0), None),
            CType::Record { .. } if self.plan.private.contains(&code.bare(ty)) => {
                self.opaque(&format!("private {}", code.type_name(ty)))
            }
            CType::Record { fields: Some(_), is_union, .. } if !is_union || !code.holds_pointers(ty) => {
                let mut fields = members(code, ty);
                if is_union {
                    fields = Vec::from_iter(fields.into_iter().rev().max_by_key(|it| code.size_of(it.ty)));
                }
                let field = |field: pathcomb_c_code::Field| {
                    let bits = field.bit_width.map(|width| ((field.bit_offset % 8) as u8, width));
                    (field.name, self.part(address, field.bit_offset / 8, field.ty, bits))
                };
                Seen::Object(String::new(), fields.into_iter().map(field).collect())
            }
            _ => self.opaque(&code.type_name(ty)),
        }
    }

    /// The error is what stands for one without a value.
    fn cell(&mut self, address: Address, bits: Bits) -> Result<Val, Seen> {
        let value =
            self.machine.glance(address, bits.size()).ok_or_else(|| self.opaque("part of a float"))?;
        if self.machine.is_assigned(value, bits) {
            return Ok(value);
        }
        self.unchanged.extend(self.enclosing.is_empty().then_some(Term::FALSE));
        Err(word("unset"))
    }

    fn number(&mut self, address: Address, bits: Bits, float: Option<FloatKind>) -> Seen {
        let value = match self.cell(address, bits) {
            Ok(value)
                if bits.width == 64
                    && float.is_none()
                    && self.machine.known(value).is_some_and(|it| is_address(it.into())) =>
            {
                return self.opaque("pointer in an integer");
            }
            Ok(value) => value,
            Err(seen) => return seen,
        };
        let first = self.first_bits(address, bits.size()).map(|raw| self.machine.wide(raw));
        let mut see = |value| match float {
            Some(kind) => self.machine.see_float(value, kind),
            None => self.machine.see_integer(value, bits),
        };
        let (Some(seen), first) = (see(value), first.and_then(see)) else {
            return self.opaque("float's bits");
        };
        let arena = self.machine.arena();
        let first_term = match &first {
            Some(Seen::Int(number, _)) => Some(arena.int(number.clone())),
            Some(Seen::Float(raw, _)) => Some(arena.float64(f64::from_bits(*raw))),
            _ => None,
        };
        self.unchanged.extend(first_term.map(|own| match seen {
            Seen::Int(_, Some(term)) | Seen::Float(_, Some(term)) => arena.eq(term, own),
            _ => arena.bool(first.as_ref() == Some(&seen)),
        }));
        self.sample(float.map_or(Form::Integer(bits), Form::Float));
        seen
    }

    fn text(&mut self, address: Address, most: u64) -> Seen {
        let mut window = SeenText::window(0) as u64;
        while window <= MAX_TEXT {
            let characters = self.machine.see_characters(address, most, window, false);
            if self.machine.holds(characters.goes_on) {
                window *= 2;
                continue;
            }
            let text = characters.text;
            if let Some(bytes) = self.first_bytes(address) {
                let units =
                    bytes.iter().take(most as usize).take_while(|&&byte| byte != 0).map(|&byte| byte.into());
                let first = SeenText { ty: String::new(), units: units.collect(), terms: None };
                self.unchanged.push(text.equals(self.machine.arena(), &first));
            }
            // One that ends at a byte without a value has no zero natively.
            let end = Address(address.0 + text.units.len() as u64);
            let is_ended =
                self.samples.is_some() && self.machine.inspect(end.into(), 1) == Some(vec![Some(0)]);
            self.sample(Form::Text(if is_ended { most.min(2 * MAX_TEXT) } else { text.units.len() as u64 }));
            return Seen::Text(text);
        }
        self.opaque("long string")
    }

    fn items(&mut self, address: Address, item: CTypeId, count: u64, length_term: Option<Term>) -> Seen {
        let (size, mut items) = (self.code.size_of(item), Vec::new());
        for index in 0..count {
            if self.parts >= MAX_PARTS {
                self.opaque("");
                break;
            }
            items.push(self.part(address, index * size, item, None));
        }
        Seen::Items(SeenItems {
            ty: "array".to_owned(),
            is_ordered: true,
            length: count as usize,
            length_term,
            items,
        })
    }

    /// A pointer into an argument counts by where it points, unless it is that argument.
    pub fn pointer(&mut self, pointer: Val, target: CTypeId) -> Seen {
        if !self.machine.is_nonzero(pointer, 64) {
            self.sample(Form::Null);
            return Seen::Null;
        }
        let Ok(pointer) = self.machine.settle_pointer(pointer) else { return self.opaque("wild pointer") };
        let (code, address) = (self.code, Address(self.machine.bits_now(pointer)));
        let is_root = matches!(self.root, Root::Argument(_)) && self.enclosing.is_empty();
        let argument = self.arguments.iter().enumerate().find_map(|(index, start)| {
            start.filter(|start| start.object() == address.object() && !is_root).map(|start| (index, start))
        });
        if let Some(function) = code.function_at(address) {
            return word(&code.function(function).name);
        } else if let Some((index, start)) = argument {
            self.sample(Form::Distance(index));
            let distance = Seen::int(address.offset() - start.offset());
            return Seen::Object(format!("argument {}", index + 1), vec![("+".to_owned(), distance)]);
        } else if let Some(levels) = self.enclosing.iter().rev().position(|&outer| outer == address) {
            return Seen::Cycle(levels as u32);
        } else if code.is_file(target) {
            return word("a stream");
        } else if !self.machine.is_alive(pointer) {
            return word("freed");
        } else if self.enclosing.len() >= MAX_DEPTH {
            return Seen::Opaque("deep value".to_owned());
        }
        self.enclosing.push(address);
        self.offsets.push(0);
        let seen = self.pointee(pointer, address, target);
        self.offsets.pop();
        self.enclosing.pop();
        seen
    }

    fn pointee(&mut self, pointer: Val, address: Address, target: CTypeId) -> Seen {
        let code = self.code;
        let block =
            self.blocks.iter().position(|&id| id == address.object()).map(|it| &self.script.blocks[it]);
        let is_given = block.is_some_and(|it| matches!(it.contents, Contents::Bytes(_) | Contents::Items(_)));
        let is_void = *code.plain(target) == CType::Void;
        let target = if is_void && block.is_some() { self.plan.byte.unwrap_or(target) } else { target };
        let (size, room) = (code.size_of(target), self.machine.room_at(address));
        if is_letter(code, target) && !is_given && room.is_some() {
            return self.text(address, u64::MAX);
        }
        let Some((room, room_term)) = room.filter(|&(room, _)| size > 0 && room <= u32::MAX.into()) else {
            return Seen::Opaque(format!("pointer to {}", code.type_name(target)));
        };
        let is_whole =
            self.machine.is_freeable(pointer) && (room % size == 0 || code.record(target).is_none());
        let all = if is_whole { room / size } else { (room / size).min(1) };
        let count = if is_given || room > MAX_SEARCHED { all } else { self.used(pointer, target, all) };
        let length_term = room_term.filter(|_| is_whole && count == all).map(|room| {
            let arena = self.machine.arena();
            let size = arena.int(size);
            arena.floor_div(room, size)
        });
        self.items(address, target, count, length_term)
    }

    /// How many items a block has without the zeros and the room at its end, as its capacity is no behaviour.
    fn used(&mut self, pointer: Val, item: CTypeId, all: u64) -> u64 {
        let (size, start) = (self.code.size_of(item), self.machine.bits_now(pointer));
        let bytes = self.machine.inspect(pointer, all * size).unwrap_or_default();
        // Other inputs on this path may fill the next item.
        let mut count =
            all.min(bytes.iter().rposition(Option::is_some).map_or(0, |last| last as u64 / size) + 2);
        let is_number = matches!(self.code.plain(item), CType::Integer { .. } | CType::Enumeration { .. });
        let bits = Bits {
            shift: 0,
            width: if is_number { 8 * size.min(16) as u8 } else { 8 },
            sign: Sign::Unsigned,
        };
        let machine = &mut *self.machine;
        let mut is_blank = |offset: u64| {
            machine.glance(Address(start + offset), bits.size()).is_some_and(|value| {
                !machine.is_assigned(value, bits)
                    || if is_number {
                        !machine.is_nonzero(value, bits.width)
                    } else {
                        machine.known(value) == Some(0)
                    }
            })
        };
        while count > 1 && ((count - 1) * size..count * size).step_by(bits.size().into()).all(&mut is_blank) {
            count -= 1;
        }
        count
    }
}

fn is_letter(code: &Code, ty: CTypeId) -> bool {
    code.is_character(ty) && code.is_byte(ty)
}
