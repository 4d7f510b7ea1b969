//! `getopt` and `getopt_long`, which move the operands behind the options as those of GNU do.

use pathcomb_c_code::Architecture;
use pathcomb_theory::{CharClass, Side, Text};

use super::operands::{fixed_string, is, load_at, optional, selector, store_at};
use super::usage::OptionGlobals;
use super::{Model, sizes};
use crate::calls::Invocation;
use crate::{Flow, Machine, Sign, Val};

/// That of a `struct option`: its name, whether it takes an argument, a flag and a value, eight bytes apart.
const OPTION_SIZE: i64 = 32;
const REQUIRED: u32 = 1;
const UNKNOWN: Val = Val::new(b'?' as u64);

pub(super) fn find(name: &str) -> Option<Model> {
    matches!(name, "getopt" | "__posix_getopt" | "getopt_long" | "getopt_long_only").then_some(next_option)
}

/// One call. It reads its state from memory, and puts it back.
struct Parser {
    globals: OptionGlobals,
    arguments: Val,
    count: i64,
    letters: Vec<u8>,
    /// The character before the letters that says what becomes of operands.
    ordering: Option<u8>,
    long_options: Option<Val>,
    long_index: Option<Val>,
    is_long_only: bool,

    index: i64,
    /// The rest of a group of letters, or null.
    next: Val,
    /// The operands that have been passed.
    operands: (i64, i64),
}

fn next_option(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (globals, state) = (machine.usage.options, machine.scratch("getopt", 24)?);
    let mut letters = fixed_string(machine, call, 2)?;
    let ordering = matches!(letters.first(), Some(b'+' | b'-')).then(|| letters.remove(0));
    let (index, is_long) = (load_at(machine, globals.index, 0, 4)?, call.name.starts_with("getopt_long"));
    let mut parser = Parser {
        globals,
        arguments: machine.argument(call, 1)?,
        count: selector(machine, call, 0)?.into(),
        letters,
        ordering: ordering.or((call.name == "__posix_getopt").then_some(b'+')),
        long_options: if is_long { optional(machine, call, 3)? } else { None },
        long_index: if is_long { optional(machine, call, 4)? } else { None },
        is_long_only: call.name == "getopt_long_only",
        index: (machine.concretise(index, "`optind`") as i32).into(),
        next: load_at(machine, state, 0, 8)?,
        operands: (load_at(machine, state, 8, 8)?.bits as i64, load_at(machine, state, 16, 8)?.bits as i64),
    };
    if parser.index == 0 || parser.operands.0 == 0 {
        parser.index = parser.index.max(1);
        (parser.next, parser.operands) = (Val::ZERO, (parser.index, parser.index));
    }
    machine.store(globals.argument, 8, Val::ZERO)?;
    let result = if parser.count < 1 { Val::signed(-1) } else { parser.step(machine)? };
    machine.store(globals.index, 4, Val::signed(parser.index))?;
    let fields = [parser.next, Val::signed(parser.operands.0), Val::signed(parser.operands.1)];
    for (field, offset) in fields.into_iter().zip([0, 8, 16]) {
        store_at(machine, state, offset, 8, field)?;
    }
    Ok(result)
}

fn character(machine: &mut Machine, text: Val, index: i64) -> Flow<Val> {
    let byte = load_at(machine, text, index, 1)?;
    Ok(machine.fit(byte, 32))
}

/// Splits the path on a character of a string.
fn has_at(machine: &mut Machine, text: Val, index: i64, expected: u8) -> Flow<bool> {
    character(machine, text, index).map(|character| is(machine, character, expected))
}

impl Parser {
    fn argument(&self, machine: &mut Machine, index: i64) -> Flow<Val> {
        load_at(machine, self.arguments, 8 * index, 8)
    }

    fn is_operand(&self, machine: &mut Machine) -> Flow<bool> {
        let text = self.argument(machine, self.index)?;
        Ok(!has_at(machine, text, 0, b'-')? || has_at(machine, text, 1, 0)?)
    }

    /// Takes the next argument as that of an option, if there is one.
    fn take_argument(&mut self, machine: &mut Machine) -> Flow<bool> {
        if self.index >= self.count {
            return Ok(false);
        }
        let text = self.argument(machine, self.index)?;
        self.index += 1;
        machine.store(self.globals.argument, 8, text).map(|()| true)
    }

    /// Moves the operands that have been passed behind the options since.
    fn gather_operands(&mut self, machine: &mut Machine) -> Flow<()> {
        let (first, end) = self.operands;
        if first != end && end != self.index {
            let mut texts: Vec<Val> =
                (first..self.index).map(|at| self.argument(machine, at)).collect::<Flow<_>>()?;
            texts.rotate_left((end - first) as usize);
            for (text, at) in texts.into_iter().zip(first..) {
                store_at(machine, self.arguments, 8 * at, 8, text)?;
            }
        }
        self.operands = (first + self.index - end, self.index);
        Ok(())
    }

    /// Goes to the next argument that is not to be left as an operand. False if there is none.
    fn find_next(&mut self, machine: &mut Machine) -> Flow<bool> {
        self.operands = (self.operands.0.min(self.index), self.operands.1.min(self.index));
        if self.ordering.is_none() {
            self.gather_operands(machine)?;
            while self.index < self.count && self.is_operand(machine)? {
                self.index += 1;
            }
            self.operands.1 = self.index;
        }
        if self.index < self.count {
            let text = self.argument(machine, self.index)?;
            if has_at(machine, text, 0, b'-')?
                && has_at(machine, text, 1, b'-')?
                && has_at(machine, text, 2, 0)?
            {
                self.index += 1;
                self.gather_operands(machine)?;
                (self.operands.1, self.index) = (self.count, self.count);
            }
        }
        let has_more = self.index < self.count;
        if !has_more && self.operands.0 != self.operands.1 {
            self.index = self.operands.0;
        }
        Ok(has_more)
    }

    fn step(&mut self, machine: &mut Machine) -> Flow<Val> {
        if self.next != Val::ZERO {
            return self.letter(machine);
        } else if !self.find_next(machine)? {
            return Ok(Val::signed(-1));
        } else if self.is_operand(machine)? {
            let is_returned = self.ordering == Some(b'-') && self.take_argument(machine)?;
            return Ok(Val::signed(if is_returned { 1 } else { -1 }));
        }
        let text = self.argument(machine, self.index)?;
        if let Some(options) = self.long_options {
            if has_at(machine, text, 1, b'-')? {
                let name = machine.add(text, 2)?;
                return Ok(self.long(machine, options, name, false)?.unwrap_or(UNKNOWN));
            } else if self.is_long_only {
                let (name, first) = (machine.add(text, 1)?, character(machine, text, 1)?);
                let is_letter = self.letters.iter().any(|&letter| is(machine, first, letter));
                if !(is_letter && has_at(machine, text, 2, 0)?)
                    && let Some(result) = self.long(machine, options, name, is_letter)?
                {
                    return Ok(result);
                }
            }
        }
        self.next = machine.add(text, 1)?;
        self.letter(machine)
    }

    /// The result for an option that lacks its argument.
    fn lacking(&self, machine: &mut Machine, option: Val) -> Flow<Val> {
        machine.store(self.globals.unknown, 4, option)?;
        Ok(if self.letters.first() == Some(&b':') { Val::new(b':'.into()) } else { UNKNOWN })
    }

    fn letter(&mut self, machine: &mut Machine) -> Flow<Val> {
        let (letter, rest) = (character(machine, self.next, 0)?, machine.add(self.next, 1)?);
        let is_last = has_at(machine, rest, 0, 0)?;
        (self.next, self.index) = if is_last { (Val::ZERO, self.index + 1) } else { (rest, self.index) };
        let found = self.letters.iter().position(|&own| !b":;".contains(&own) && is(machine, letter, own));
        let Some(found) = found else {
            let (byte, is_signed) =
                (machine.fit(letter, 8), machine.code.architecture == Architecture::X86_64);
            let letter = if is_signed { machine.resize(byte, 8, 32, Sign::Signed) } else { letter };
            return machine.store(self.globals.unknown, 4, letter).map(|()| UNKNOWN);
        };
        let letter = Val::new(self.letters[found].into());
        match self.letters[found + 1..].iter().take_while(|&&own| own == b':').count() {
            0 => {}
            _ if !is_last => {
                (self.next, self.index) = (Val::ZERO, self.index + 1);
                machine.store(self.globals.argument, 8, rest)?;
            }
            1 if !self.take_argument(machine)? => return self.lacking(machine, letter),
            _ => {}
        }
        Ok(letter)
    }

    /// The options that a name stands for, each with its index: one with just that name, or all that start with it.
    fn candidates(machine: &mut Machine, options: Val, name: &Text) -> Flow<Vec<(i64, Val)>> {
        let mut candidates = Vec::new();
        for index in 0.. {
            let option = machine.add(options, OPTION_SIZE * index)?;
            let own = load_at(machine, option, 0, 8)?;
            if !machine.is_nonzero(own, 64) {
                break;
            }
            let (own, arena) = (machine.string(own, 1, None)?, machine.arena());
            let own = own.text(arena);
            let (is_same, is_start) = (own.equals(arena, name), own.starts_with(arena, name));
            if machine.branch(is_same) {
                return Ok(vec![(index, option)]);
            }
            candidates.push((index, option, is_start));
        }
        let fitting = candidates.into_iter().filter(|&(_, _, is_start)| machine.branch(is_start));
        Ok(fitting.map(|(index, option, _)| (index, option)).collect())
    }

    /// Whether an option takes an argument, its flag and its value.
    fn meaning(machine: &mut Machine, option: Val) -> Flow<[u64; 3]> {
        let mut meaning = [0; 3];
        for (field, (offset, size)) in meaning.iter_mut().zip([(8, 4), (16, 8), (24, 4)]) {
            let value = load_at(machine, option, offset, size)?;
            *field = machine.concretise(value, "a long option that is an input") as u64;
        }
        Ok(meaning)
    }

    /// None if no option has the name, and it `may_be_letters` instead.
    fn long(
        &mut self,
        machine: &mut Machine,
        options: Val,
        start: Val,
        may_be_letters: bool,
    ) -> Flow<Option<Val>> {
        let (whole, arena) = (machine.string(start, 1, None)?, machine.arena());
        let whole = whole.text(arena);
        let rest = whole.strip(arena, &CharClass::chars("=").complement(), Side::Start);
        let (name, is_bare) = (whole.before(arena, &rest), rest.is_empty(arena));
        let candidates = Parser::candidates(machine, options, &name)?;
        if candidates.is_empty() && may_be_letters {
            return Ok(None);
        }
        self.index += 1;
        let meanings: Vec<[u64; 3]> =
            candidates.iter().map(|&(_, option)| Parser::meaning(machine, option)).collect::<Flow<_>>()?;
        let is_clear =
            |first: &&[u64; 3]| meanings[1..].iter().all(|other| !self.is_long_only && other == *first);
        let Some(&[takes, flag, value]) = meanings.first().filter(is_clear) else {
            return machine.store(self.globals.unknown, 4, Val::ZERO).map(|()| Some(UNKNOWN));
        };
        let value = Val::new(value);
        if !machine.branch(is_bare) {
            if takes == 0 {
                return machine.store(self.globals.unknown, 4, value).map(|()| Some(UNKNOWN));
            }
            let length = sizes::of_term(machine, name.len().term());
            let length = sizes::settle(machine, length);
            let argument = machine.add(start, length as i64 + 1)?;
            machine.store(self.globals.argument, 8, argument)?;
        } else if takes == REQUIRED.into() && !self.take_argument(machine)? {
            return self.lacking(machine, value).map(Some);
        }
        self.long_index.map(|place| machine.store(place, 4, Val::signed(candidates[0].0))).transpose()?;
        if flag == 0 {
            Ok(Some(value))
        } else {
            machine.store(Val::new(flag), 4, value).map(|()| Some(Val::ZERO))
        }
    }
}
