//! Random sequences of calls, and random edits of them.

use pathcomb_model::{Call, CallId, CallableId, Case, Path, Shape, Value};

use super::Generator;
use super::theme::Theme;
use crate::inputs::{Insertion, Layout, fresh_call_id};
use crate::types::Typing;

impl Generator<'_> {
    /// A new case that ends in a call of the callable.
    pub fn case(&mut self, callee: CallableId) -> Case {
        let mut case =
            Case { calls: vec![Call { id: CallId(0), callee, arguments: self.arguments(callee) }] };
        if self.space.callable(callee).kind.has_receiver()
            && let Some(receiver) = case.calls[0].arguments.first_mut()
            && let Value::Object(maker, _) = *receiver.chosen()
        {
            *receiver = Value::Alias(Path::result(CallId(1)));
            case.calls.insert(0, Call { id: CallId(1), callee: maker, arguments: self.arguments(maker) });
        }
        for _ in 0..[0, 1, 1, 1, 2, 2, 3][self.rng.usize(..7)] {
            let layout = Layout::of(self.space, &case);
            self.prepare(&mut case, &layout, true);
        }
        let last = case.calls.len() - 1;
        self.relate(&mut case, last);
        case
    }

    /// Another case's calls, and then a call of the callable on what they made.
    pub fn continuation(&mut self, borrowed: &Case, callee: CallableId) -> Case {
        let mut case = borrowed.clone();
        self.typing = Typing::of(self.space, &case, &Layout::of(self.space, &case));
        self.theme = Theme::like(&case, self.rng);
        if case.calls.len() >= self.space.max_calls() || case.calls.len() > 1 && self.chance(0.3) {
            case.calls.pop();
        }
        case.calls.push(Call { id: fresh_call_id(&case), callee, arguments: self.arguments(callee) });
        let last = case.calls.len() - 1;
        self.relate(&mut case, last);
        case
    }

    pub(super) fn change_sequence(&mut self, case: &mut Case, layout: &Layout) -> bool {
        let count = case.calls.len();
        let at = self.rng.usize(..count);
        match self.rng.u8(..16) {
            0..2 if at + 1 < count => drop(case.calls.remove(at)),
            2 if at + 2 < count && at > 0 => case.calls.swap(at, self.rng.usize(1..count - 1)),
            3..6 if count > 1 && count < self.space.max_calls() => {
                let copy = Call { id: fresh_call_id(case), ..case.calls[at].clone() };
                let place = if self.rng.bool() { count - 1 } else { self.rng.usize(at..count) };
                case.calls.insert(place, copy);
                if self.chance(0.7) {
                    self.renew(case, place);
                }
            }
            6 | 7 => self.renew(case, at),
            _ => {
                let is_last = self.chance(0.6);
                return self.prepare(case, layout, is_last);
            }
        }
        self.space.mend_aliases(case);
        true
    }

    /// Gives a call new arguments, but the same receiver.
    fn renew(&mut self, case: &mut Case, at: usize) {
        self.nesting = 0;
        let call = &mut case.calls[at];
        let kept = usize::from(self.space.callable(call.callee).kind.has_receiver());
        let arguments = self.arguments(call.callee);
        call.arguments.splice(kept.., arguments.into_iter().skip(kept));
        self.relate(case, at);
    }

    /// Inserts one call, or a run of calls of the same callee, before a call that can use it.
    fn prepare(&mut self, case: &mut Case, layout: &Layout, is_for_last: bool) -> bool {
        let last = case.calls.len() - 1;
        let is_eligible = |&index: &usize| {
            let is_object = matches!(
                self.space.shape(layout.positions[index].shape),
                Shape::Object(_) | Shape::Choice(_) | Shape::Unknown(_)
            );
            is_object && (!is_for_last || layout.positions[index].call == last)
        };
        let mut positions: Vec<usize> = (0..layout.len()).filter(is_eligible).collect();
        self.rng.shuffle(&mut positions);
        let mut found =
            positions.iter().take(6).map(|&index| (index, self.space.insertions(case, layout, index)));
        let found = found.find(|(_, insertions)| !insertions.is_empty());
        let known = self.space.known_predecessors(case);
        let (position, insertions) = match found {
            _ if !known.is_empty() && self.chance(0.25) => (0, known),
            Some(found) if self.chance(0.97) => found,
            _ if layout.len() > 0 && self.chance(0.05) => {
                let position = self.rng.usize(..layout.len());
                (position, self.space.feeders(layout, position))
            }
            _ if self.chance(0.06) => (0, self.space.predecessors()),
            _ => return false,
        };
        let Some(insertion) = self.rng.choice(insertions) else { return false };
        let repeats =
            if self.chance(0.55) { 1 } else { self.rng.usize(2..=(2 * self.theme.scale).clamp(3, 24)) };
        let path = layout.positions.get(position).map(|position| position.path);
        let is_done = self.insert(case, layout, insertion);
        for _ in 1..repeats {
            let layout = Layout::of(self.space, case);
            let again = path.and_then(|path| layout.find(path)).and_then(|position| {
                let insertions = self.space.insertions(case, &layout, position);
                insertions.into_iter().find(|other| other.is_like(insertion))
            });
            if !again.is_some_and(|again| self.insert(case, &layout, again)) {
                break;
            }
        }
        is_done
    }

    fn insert(&mut self, case: &mut Case, layout: &Layout, insertion: Insertion) -> bool {
        self.nesting = 0;
        self.refill();
        let arguments = self.arguments(insertion.callee);
        let Some((longer, at)) = self.space.insert(case, layout, insertion, arguments) else { return false };
        *case = longer;
        if self.chance(0.35)
            || self
                .space
                .callable(insertion.callee)
                .parameters
                .iter()
                .skip(1)
                .any(|found| self.space.is_object(found.shape))
        {
            self.relate(case, at);
        }
        true
    }

    /// Makes a call's arguments refer to the objects, and repeat the values, of the calls before it.
    fn relate(&mut self, case: &mut Case, call: usize) {
        let mut layout = Layout::of(self.space, case);
        let mut index =
            layout.positions.iter().position(|position| position.call == call).unwrap_or(layout.len());
        while index < layout.len() && layout.positions[index].call == call {
            let position = layout.positions[index];
            match layout.value(case, index) {
                Value::Choice(..) if matches!(self.space.shape(position.shape), Shape::Object(_)) => {
                    let sharing = if position.is_receiver(self.space) {
                        1.0
                    } else if call > 0 {
                        0.6
                    } else {
                        0.1
                    };
                    if self.chance(sharing) && self.share(case, &layout, index) {
                        layout = Layout::of(self.space, case);
                    }
                }
                Value::Int(_) | Value::Text(..)
                    if !position.in_collection && self.chance(if call > 0 { 0.45 } else { 0.15 }) =>
                {
                    self.copy_neighbour(case, &layout, index);
                }
                _ => {}
            }
            index += 1;
        }
        self.space.mend_aliases(case);
    }
}
