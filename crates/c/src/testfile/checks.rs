//! Chooses what a test asserts: the result, and all that the call has changed.

use std::collections::{BTreeSet, HashMap};

use pathcomb_c_code::{Address, CType, CTypeId, Code, Field, FloatKind, IntegerKind};
use pathcomb_theory::word::Sign;

use super::snapshot::{Cells, Snapshot, bits, is_address};
use crate::discover::kinds::Kinds;
use crate::plan::{Contents, Script};
use crate::source::{Variables, literal, number, wrapped};

/// For the result, and for each argument.
const MAX_CHECKS: usize = 14;
/// How many pointers in a row are followed.
const MAX_DEPTH: u32 = 3;
const MAX_ITEMS: usize = 8;
const MAX_TEXT: usize = 400;

/// A statement in three parts, so that the call itself can take the subject's place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub lead: String,
    pub subject: String,
    pub tail: String,
}

impl Check {
    pub fn new(kind: &str, subject: &str, expected: &str) -> Check {
        Check {
            lead: format!("$CHECK_{kind}("),
            subject: subject.to_owned(),
            tail: format!(", {expected});"),
        }
    }

    fn that(subject: &str, relation: &str) -> Check {
        Check { lead: "$CHECK(".to_owned(), subject: subject.to_owned(), tail: format!(" {relation});") }
    }
}

#[derive(Default)]
pub struct Checks {
    pub all: Vec<Check>,
    /// The blocks and the results that they mention.
    pub blocks: BTreeSet<usize>,
    pub results: BTreeSet<usize>,
}

/// A value, with what it was before the call if it was there.
#[derive(Clone, Copy)]
struct Seen<'a> {
    ty: CTypeId,
    now: &'a Cells,
    before: Option<&'a Cells>,
    depth: u32,
}

impl<'a> Seen<'a> {
    fn part(self, ty: CTypeId, offset: u64) -> Seen<'a> {
        let from = |cells: &'a Cells| cells.get(offset as usize..).unwrap_or_default();
        Seen { ty, now: from(self.now), before: self.before.map(from), ..self }
    }

    fn is_unchanged(self, size: u64) -> bool {
        let start = |cells: &'a Cells| &cells[..cells.len().min(size as usize)];
        self.before.map(start) == Some(start(self.now))
    }
}

struct Observer<'a> {
    code: &'a Code,
    script: &'a Script<'a>,
    variables: &'a Variables<'a>,
    before: &'a Snapshot,
    after: &'a Snapshot,
    /// How the test can name each struct that has been looked into, with the call whose result that starts from.
    named: HashMap<Address, (String, Option<usize>)>,
    checks: Checks,
    limit: usize,
}

/// `has_output` says that the test has something else to assert, and so can leave the code's globals alone.
pub fn observe(
    code: &Code,
    script: &Script<'_>,
    variables: &Variables<'_>,
    [before, after]: [&Snapshot; 2],
    has_output: bool,
) -> Checks {
    let (named, checks, nothing) = Default::default();
    let mut observer = Observer { code, script, variables, before, after, named, checks, limit: 0 };
    observer.results();
    observer.blocks();
    if observer.checks.all.is_empty() && !has_output {
        observer.globals();
    }
    // That the arguments stay as they are is all that is left to say.
    if observer.checks.all.is_empty() && !has_output {
        (observer.before, observer.named) = (&nothing, HashMap::new());
        observer.results();
        observer.blocks();
        observer.checks.all.truncate(MAX_ITEMS);
    }
    observer.checks
}

impl<'a> Observer<'a> {
    /// Looks at one thing, and says whether that gave any check.
    fn look(&mut self, look: impl FnOnce(&mut Self)) -> bool {
        let count = self.checks.all.len();
        self.limit = count + MAX_CHECKS;
        look(self);
        self.checks.all.len() > count
    }

    fn add(&mut self, check: Check) {
        self.checks.all.extend((self.checks.all.len() < self.limit).then_some(check));
    }

    fn results(&mut self) {
        let (code, after, last) = (self.code, self.after, self.script.calls.len() - 1);
        let result_type =
            |call: usize| Some(code.function(self.script.calls[call].function).signature.as_ref()?.result);
        let earlier =
            (0..last).filter(|&call| self.script.calls[call].product.is_some()).filter_map(|call| {
                let address = Address(bits(after.results.get(call)?, 8)? as u64);
                Some((call, code.pointed_record(result_type(call)?)?, address))
            });
        let mut objects = Vec::new();
        for (call, record, address) in earlier.collect::<Vec<_>>() {
            if !self.named.contains_key(&address) && !after.blocks.contains(&address.object()) {
                self.named.insert(address, (self.variables.results[call].clone(), Some(call)));
                objects.push((call, record, address));
            }
        }
        if let (Some(ty), Some(now), None) =
            (result_type(last), after.results.get(last), self.script.calls[last].result_into)
        {
            self.look(|it| it.value(&it.variables.results[last], Seen { ty, now, before: None, depth: 0 }));
        }
        for (call, ty, address) in objects {
            let Some(now) = after.at(address) else { continue };
            let (name, seen) = (
                format!("*{}", self.variables.results[call]),
                Seen { ty, now, before: self.before.at(address), depth: 1 },
            );
            if self.look(|it| it.value(&name, seen)) {
                self.checks.results.insert(call);
            }
        }
    }

    fn blocks(&mut self) {
        for (index, (block, id)) in self.script.blocks.iter().zip(&self.after.blocks).enumerate() {
            let Some(now) =
                self.after.at(id.start()).filter(|_| !matches!(block.contents, Contents::Stream(_)))
            else {
                continue;
            };
            let seen = Seen { ty: block.item, now, before: self.before.at(id.start()), depth: 0 };
            if seen.before.is_none() && self.code.is_const(block.item) {
                continue;
            }
            let (size, variables) = (self.code.size_of(block.item), self.variables);
            let has_checks = self.look(|it| match size {
                2.. if now.len() as u64 == size => it.value(&variables.item(index, 0, true), seen),
                _ => it.items(&variables.address(index, 0), seen, now.len() as u64),
            });
            self.checks.blocks.extend(has_checks.then_some(index));
        }
    }

    fn globals(&mut self) {
        let code = self.code;
        self.look(|it| {
            for (index, global) in code.globals.iter().enumerate() {
                let is_own = global
                    .site
                    .and_then(|site| code.sites.get(site.index()))
                    .is_some_and(|site| site.file == 0);
                let start = code.global_object(index).start();
                if let (Some(ty), Some(now)) = (global.ty, it.after.at(start))
                    && is_own
                    && !global.name.is_empty()
                    && !global.name.contains('.')
                {
                    it.value(&global.name, Seen { ty, now, before: it.before.at(start), depth: 1 });
                }
            }
        });
    }

    fn value(&mut self, name: &str, seen: Seen<'a>) {
        if self.checks.all.len() >= self.limit {
            return;
        }
        let (code, size) = (self.code, self.code.size_of(seen.ty));
        match code.plain(seen.ty) {
            CType::Pointer(target) => self.pointer(name, *target, seen),
            CType::Array { item, count } => {
                let size = if count.is_some() { size } else { seen.now.len() as u64 };
                self.items(&grouped(name), Seen { ty: *item, ..seen }, size);
            }
            CType::Record { fields: Some(fields), is_union, .. } => {
                self.fields(name, fields, *is_union, seen)
            }
            _ if seen.is_unchanged(size) => {}
            CType::Float { kind, .. } => {
                let value = bits(seen.now, u64::from(kind.width() / 8)).filter(|&bits| !is_address(bits));
                if let Some(value) =
                    value.and_then(|bits| float(bits, *kind)).filter(|&it| it != 0.0 || !is_minor(seen))
                {
                    self.add(Check::new("FLOAT", name, &literal::float(value, *kind)));
                }
            }
            CType::Integer { width, .. } | CType::Enumeration { width, .. } if *width <= 64 => {
                if let Some(bits) = bits(seen.now, size).filter(|&bits| !is_address(bits)) {
                    self.integer(name, seen, bits, *width);
                }
            }
            _ => {}
        }
    }

    fn integer(&mut self, name: &str, seen: Seen<'_>, bits: u128, width: u8) {
        let (CType::Integer { sign, .. } | CType::Enumeration { sign, .. }) = self.code.plain(seen.ty) else {
            return;
        };
        if bits != 0 || !is_minor(seen) {
            let kind = if *sign == Sign::Unsigned && width > 32 { "UNSIGNED" } else { "INT" };
            self.add(Check::new(
                kind,
                name,
                &number(self.code, seen.ty, wrapped(bits as i128, width, *sign)),
            ));
        }
    }

    /// The scalars come first, as there is a limit.
    fn fields(&mut self, name: &str, fields: &'a [Field], is_union: bool, seen: Seen<'a>) {
        let code = self.code;
        let mut chosen: Vec<&Field> = fields.iter().collect();
        if is_union {
            // Nothing says which member is in use. A number that has all its bytes is safe to read.
            let is_safe = |field: &&Field| {
                let own = seen.now.get(..code.size_of(field.ty) as usize);
                !code.holds_pointers(field.ty) && own.is_some_and(|own| !own.contains(&None))
            };
            chosen = Vec::from_iter(
                chosen.into_iter().filter(is_safe).rev().max_by_key(|field| code.size_of(field.ty)),
            );
        }
        chosen.sort_by_key(|field| code.pointed_record(field.ty).is_some());
        for field in chosen {
            let own = seen.part(field.ty, field.bit_offset / 8);
            let member = match name.strip_prefix('*') {
                _ if field.name.is_empty() => name.to_owned(),
                Some(pointer) => format!("{}->{}", grouped(pointer), field.name),
                None => format!("{name}.{}", field.name),
            };
            let Some(width) = field.bit_width.filter(|_| !field.name.is_empty()) else {
                self.value(&member, own);
                continue;
            };
            let shift = field.bit_offset % 8;
            let read = |cells| {
                Some(
                    bits(cells, (shift + u64::from(width)).div_ceil(8))? >> shift
                        & ((1 << width.min(64)) - 1),
                )
            };
            if let Some(now) = read(own.now).filter(|&now| own.before.and_then(read) != Some(now)) {
                self.integer(&member, own, now, width);
            }
        }
    }

    fn pointer(&mut self, name: &str, target: CTypeId, seen: Seen<'a>) {
        let Some(address) = bits(seen.now, 8).map(|bits| Address(bits as u64)) else { return };
        let is_new = !seen.is_unchanged(8);
        let relation = match self.alias(address).filter(|_| address.0 != 0) {
            _ if address.0 == 0 && is_new && !is_minor(seen) => {
                return self.add(Check::that(name, "== NULL"));
            }
            Some(_) if !is_new => return,
            Some((other, block, result)) => {
                self.checks.blocks.extend(block);
                self.checks.results.extend(result);
                return self.add(Check::new("POINTER", name, &other));
            }
            None => Check::that(name, "!= NULL"),
        };
        let Some(now) = self.after.at(address) else {
            if is_new && self.code.function_at(address).is_some() {
                self.add(relation);
            }
            return;
        };
        let (before, depth) = (self.before.at(address).filter(|_| !is_new), seen.depth + 1);
        let (inner, size) = (Seen { ty: target, now, before, depth }, self.code.size_of(target));
        let is_text = size == 1
            && text(now).is_some_and(|text| is_plain_char(self.code, target) || text.len() + 1 == now.len());
        if is_text {
            return self.string(name, inner);
        } else if is_new {
            self.add(relation);
        }
        if depth > MAX_DEPTH || size == 0 || self.code.is_file(target) || self.code.is_file(seen.ty) {
        } else if self.code.record(target).is_some()
            && (address.offset() > 0 || (now.len() as u64) < 2 * size)
        {
            self.named.insert(address, (name.to_owned(), None));
            self.value(&format!("*{name}"), inner);
        } else {
            self.items(&grouped(name), inner, if address.offset() > 0 { size } else { now.len() as u64 });
        }
    }

    /// Another way to write a pointer, with the block or the result that it mentions.
    fn alias(&self, address: Address) -> Option<(String, Option<usize>, Option<usize>)> {
        let Some(block) = self.after.blocks.iter().position(|&id| id == address.object()) else {
            let (name, call) = self.named.get(&address).filter(|_| self.after.at(address).is_some())?;
            return Some((name.clone(), None, *call));
        };
        self.after.at(address)?;
        let (size, offset) =
            (self.code.size_of(self.script.blocks[block].item).max(1), address.offset() as u64);
        let text = match offset % size {
            0 => self.variables.address(block, offset / size),
            _ => format!("(const char *){} + {offset}", self.variables.address(block, 0)),
        };
        Some((text, Some(block), None))
    }

    fn string(&mut self, name: &str, seen: Seen<'_>) {
        let Some(now) = text(seen.now).filter(|now| seen.before.and_then(text).as_ref() != Some(now)) else {
            return;
        };
        self.add(match now.len() {
            ..=MAX_TEXT => Check::new("STRING", name, &literal::string(&now)),
            _ => Check::new("BYTES", name, &literal::string(&now[..MAX_TEXT])),
        });
    }

    /// The items of an array of `size` bytes. `seen` has the type of one.
    fn items(&mut self, name: &str, seen: Seen<'a>, size: u64) {
        let (item, size) = (self.code.size_of(seen.ty), size.min(seen.now.len() as u64));
        if item > 1 || self.code.is_truth(seen.ty) && item == 1 {
            let limit = self.limit;
            self.limit = limit.min(
                self.checks.all.len() + MAX_ITEMS * if self.code.record(seen.ty).is_some() { 2 } else { 1 },
            );
            (0..size / item)
                .for_each(|index| self.value(&format!("{name}[{index}]"), seen.part(seen.ty, index * item)));
            self.limit = limit;
            return;
        }
        let now = &seen.now[..size as usize];
        let is_changed = |at: usize| {
            now[at].is_some() && seen.before.is_none_or(|before| before.get(at) != Some(&now[at]))
        };
        let Some(last) = (0..now.len()).rposition(is_changed) else { return };
        let is_text = text(now).is_some_and(|text| {
            now[text.len()..]
                .iter()
                .take((last + 1).saturating_sub(text.len()))
                .all(|it| it.unwrap_or(0) == 0)
        });
        if is_text && is_plain_char(self.code, seen.ty) {
            return self.string(name, Seen { now, ..seen });
        }
        let first = if now[..last].contains(&None) {
            (0..last).find(|&at| is_changed(at)).unwrap_or(last)
        } else {
            0
        };
        let first = if last - first >= MAX_TEXT {
            (first..last).find(|&at| is_changed(at)).unwrap_or(last)
        } else {
            first
        };
        let bytes: Vec<u8> = now[first..=last].iter().map_while(|&byte| byte).take(MAX_TEXT).collect();
        let start = if first == 0 { name.to_owned() } else { format!("{name} + {first}") };
        self.add(Check::new("BYTES", &start, &literal::string(&bytes)));
    }
}

/// Deep in something new, a zero is not worth a line.
fn is_minor(seen: Seen<'_>) -> bool {
    seen.depth > 1 && seen.before.is_none()
}

fn is_plain_char(code: &Code, ty: CTypeId) -> bool {
    matches!(code.plain(ty), CType::Integer { kind: IntegerKind::Character, .. })
}

/// An expression that an operator can follow.
fn grouped(name: &str) -> String {
    if name.starts_with('*') { format!("({name})") } else { name.to_owned() }
}

/// The string at the start, if it has a value up to its zero.
fn text(cells: &Cells) -> Option<Vec<u8>> {
    cells[..cells.iter().position(|&byte| byte == Some(0))?].iter().copied().collect()
}

/// None unless a double holds it exactly.
fn float(bits: u128, kind: FloatKind) -> Option<f64> {
    let (top, fraction, is_exact) = match kind {
        FloatKind::Single => return Some(f32::from_bits(bits as u32).into()),
        FloatKind::Double => return Some(f64::from_bits(bits as u64)),
        FloatKind::Extended => (bits >> 64, bits >> 11, bits.trailing_zeros() >= 11),
        FloatKind::Quadruple => (bits >> 112, bits >> 60, bits.trailing_zeros() >= 60),
    };
    let exponent = if top & 0x7fff == 0 {
        0
    } else {
        (top & 0x7fff).checked_sub(16383 - 1023).filter(|it| (1..0x7ff).contains(it))?
    };
    is_exact.then(|| f64::from_bits((top >> 15 << 63 | exponent << 52 | fraction & ((1 << 52) - 1)) as u64))
}
