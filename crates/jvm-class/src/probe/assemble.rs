//! Lays probed instructions out as a `Code` attribute.

use std::collections::{BTreeMap, BTreeSet};

use super::emit::{Constants, op};
use super::frames::{self, Frame, Frames};
use crate::bytes::Put;
use crate::{Attribute, Code, Handler, Switch};

/// How much more stack than the original any probe needs.
const PROBE_STACK: u16 = 6;
/// The size of a `goto_w`.
const WIDE_JUMP: usize = 5;

/// One instruction with its probes.
pub(super) struct Piece {
    /// What comes before the instruction even if that is a `new`, which frames refer to.
    pub lead: Vec<u8>,
    pub body: Vec<u8>,
    pub tail: Tail,
}

/// A jump at the end of a piece.
pub(super) enum Tail {
    None,
    /// Made if the top of the stack is zero.
    If(usize),
    Goto(usize),
    Subroutine(usize),
    Switch {
        switch: Switch,
        is_table: bool,
    },
}

pub(super) struct Body<'a> {
    pub original: &'a Code,
    pub prologue: Vec<u8>,
    pub pieces: Vec<Piece>,
    /// A handler of last resort for the whole method.
    pub rescue: Option<Vec<u8>>,
    pub extra_locals: usize,
    /// None in a class from before there were frames.
    pub frames: Option<Frames>,
}

/// Where everything goes.
///
/// A conditional jump has no wide form. One that cannot reach its target goes to a relay, which is a wide jump to that
/// target. The relays stand before and after the code, and one of those places is always near enough.
#[derive(Default)]
struct Layout {
    is_wide: bool,
    /// The targets of the relays.
    relayed: Vec<usize>,
    /// Where each piece starts, and then where the last ends.
    starts: Vec<usize>,
}

impl Layout {
    /// Where the prologue starts. Before it are a jump to it and the first relays.
    fn entry(&self) -> usize {
        if self.relayed.is_empty() { 0 } else { WIDE_JUMP * (1 + self.relayed.len()) }
    }

    /// The offsets of the two relays with this number.
    fn relays(&self, number: usize) -> [usize; 2] {
        [WIDE_JUMP, self.starts[self.starts.len() - 1]].map(|first| first + WIDE_JUMP * number)
    }
}

impl Body<'_> {
    /// None if it is too large.
    pub fn assemble(&self, constants: &mut Constants) -> Option<Vec<u8>> {
        let (mut code, layout) = self.lay_out()?;
        let (starts, end) = (&layout.starts, code.len());
        code.extend(self.rescue.iter().flatten());
        let mut out = Vec::new();
        out.put16(self.original.max_stack.checked_add(PROBE_STACK)?);
        out.put16((usize::from(self.original.max_locals) + self.extra_locals).try_into().ok()?);
        out.put32(u16::try_from(code.len()).ok()?.into());
        out.extend(code);
        let own_start =
            |index: usize| starts[index] + self.pieces.get(index).map_or(0, |piece| piece.lead.len());
        let handlers =
            self.original.handlers.iter().map(|Handler { covers, target, class_index, .. }| {
                // A handler may cover itself. If its own probe overflowed the stack, it would loop for ever.
                [own_start(covers.start), starts[covers.end], starts[*target], (*class_index).into()]
            });
        let rescue = self.rescue.as_ref().map(|_| [starts[0], starts[self.pieces.len()], end, 0]);
        let handlers: Vec<_> = handlers.chain(rescue).collect();
        out.put16(handlers.len().try_into().ok()?);
        handlers.into_iter().flatten().for_each(|number| out.put16(number as u16));
        let mut attributes = vec![("LineNumberTable", self.lines(starts))];
        if let Some(frames) = &self.frames {
            let mut placed: BTreeMap<_, _> =
                frames.at.iter().map(|(&index, frame)| (starts[index], frame)).collect();
            for (number, target) in layout.relayed.iter().enumerate() {
                placed.extend(layout.relays(number).into_iter().zip([frames.at.get(target)?; 2]));
                placed.insert(layout.entry(), &frames.initial);
            }
            let catching = rescue.map(|_| Frame::catching(constants));
            placed.extend(catching.iter().map(|frame| (end, frame)));
            attributes.push(("StackMapTable", frames::write(&placed, &own_start)));
        }
        let named = |(name, bytes): (&str, _)| Attribute {
            name: name.into(),
            bytes,
            name_index: constants.text(name),
        };
        Attribute::write_all(&Vec::from_iter(attributes.into_iter().map(named)), &mut out);
        Some(out)
    }

    /// Widens jumps until all of them reach.
    fn lay_out(&self) -> Option<(Vec<u8>, Layout)> {
        let mut layout = Layout::default();
        loop {
            layout.starts = self.starts(&layout);
            u16::try_from(*layout.starts.last()?).ok()?;
            let (code, too_far) = self.write(&layout)?;
            if too_far.is_empty() {
                return Some((code, layout));
            } else if layout.is_wide {
                too_far.iter().all(|target| !layout.relayed.contains(target)).then_some(())?;
                layout.relayed.extend(too_far);
            }
            layout.is_wide = true;
        }
    }

    fn starts(&self, layout: &Layout) -> Vec<usize> {
        let mut at = layout.entry() + self.prologue.len();
        let mut starts = vec![at];
        for piece in &self.pieces {
            at += piece.lead.len() + piece.body.len();
            at += match &piece.tail {
                Tail::None => 0,
                Tail::Goto(_) | Tail::Subroutine(_) if layout.is_wide => WIDE_JUMP,
                Tail::If(_) | Tail::Goto(_) | Tail::Subroutine(_) => 3,
                Tail::Switch { switch, is_table: true } => 4 - at % 4 + 12 + 4 * switch.cases.len(),
                Tail::Switch { switch, .. } => 4 - at % 4 + 8 + 8 * switch.cases.len(),
            };
            starts.push(at);
        }
        starts
    }

    /// The code, and the targets that its jumps could not reach.
    fn write(&self, layout: &Layout) -> Option<(Vec<u8>, BTreeSet<usize>)> {
        let (mut code, mut too_far) = (Vec::new(), BTreeSet::new());
        let relayed = || layout.relayed.iter().map(|&target| layout.starts[target]);
        for offset in Some(layout.entry()).filter(|&entry| entry > 0).into_iter().chain(relayed()) {
            write_wide(&mut code, op::GOTO_W, offset);
        }
        code.extend(&self.prologue);
        for piece in &self.pieces {
            code.extend(piece.lead.iter().chain(&piece.body));
            let at = code.len() as i32;
            let (opcode, target) = match piece.tail {
                Tail::None => continue,
                Tail::Switch { ref switch, is_table } => {
                    write_switch(&mut code, switch, is_table, |target| layout.starts[target] as i32 - at)?;
                    continue;
                }
                Tail::If(target) => (op::IFEQ, target),
                Tail::Goto(target) => (if layout.is_wide { op::GOTO_W } else { op::GOTO }, target),
                Tail::Subroutine(target) => (if layout.is_wide { op::JSR_W } else { op::JSR }, target),
            };
            if opcode >= op::GOTO_W {
                write_wide(&mut code, opcode, layout.starts[target]);
                continue;
            }
            let relays =
                layout.relayed.iter().position(|&it| it == target).map(|number| layout.relays(number));
            let mut ways = [layout.starts[target]].into_iter().chain(relays.into_iter().flatten());
            let distance = ways.find_map(|offset| i16::try_from(offset as i32 - at).ok());
            too_far.extend(distance.is_none().then_some(target));
            code.push(opcode);
            code.extend(distance.unwrap_or(0).to_be_bytes());
        }
        relayed().for_each(|offset| write_wide(&mut code, op::GOTO_W, offset));
        Some((code, too_far))
    }

    fn lines(&self, starts: &[usize]) -> Vec<u8> {
        let lines = &self.original.lines;
        let changes = (0..lines.len()).filter(|&at| lines[at] > 0 && (at == 0 || lines[at - 1] != lines[at]));
        let mut out = Vec::new();
        out.put16(changes.clone().count() as u16);
        for index in changes {
            out.put16(if index == 0 { 0 } else { starts[index] as u16 });
            out.put16(lines[index] as u16);
        }
        out
    }
}

fn write_wide(code: &mut Vec<u8>, opcode: u8, offset: usize) {
    let distance = offset as i32 - code.len() as i32;
    code.push(opcode);
    code.extend(distance.to_be_bytes());
}

fn write_switch(
    code: &mut Vec<u8>,
    switch: &Switch,
    is_table: bool,
    distance: impl Fn(usize) -> i32,
) -> Option<()> {
    code.push(op::TABLESWITCH + u8::from(!is_table));
    code.resize(code.len().next_multiple_of(4), 0);
    let mut numbers = vec![distance(switch.default)];
    if is_table {
        numbers.extend([switch.cases.first()?.0, switch.cases.last()?.0]);
        numbers.extend(switch.cases.iter().map(|case| distance(case.1)));
    } else {
        numbers.push(switch.cases.len() as i32);
        numbers.extend(switch.cases.iter().flat_map(|&(key, target)| [key, distance(target)]));
    }
    code.extend(numbers.into_iter().flat_map(i32::to_be_bytes));
    Some(())
}
