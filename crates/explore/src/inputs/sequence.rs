//! Longer sequences of calls: the ways to put another call before one that a case has.

use pathcomb_model::{Call, CallKind, CallableId, Case, Family, Path, TypeId, Value};
use rustc_hash::FxHashMap;

use super::{Layout, Space, fresh_call_id};

/// Longer sequences make tests that no one reads.
const MAX_CALLS: usize = 40;

/// A call that can go just before the call in which a position lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Insertion {
    pub callee: CallableId,
    position: usize,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// It takes the object at the position as this argument, and may change it.
    Changes(usize),
    /// Its result replaces the value at the position, which becomes its argument if one fits.
    Produces,
    /// It may change global state.
    Precedes,
}

impl Insertion {
    fn preceding(callee: CallableId) -> Insertion {
        Insertion { callee, position: 0, role: Role::Precedes }
    }

    /// Whether it is the same call for the same purpose, wherever its position has moved.
    pub fn is_like(self, other: Insertion) -> bool {
        (self.callee, self.role) == (other.callee, other.role)
    }
}

impl Space {
    pub fn max_calls(&self) -> usize {
        self.bounds.calls.unwrap_or(MAX_CALLS)
    }

    /// The calls that could change or produce the value at a position.
    pub fn insertions(&self, case: &Case, layout: &Layout, position: usize) -> Vec<Insertion> {
        let mut found = Vec::new();
        if !layout.allows_alias(self, case, position) {
            return found;
        }
        let mut add = |callee, role| found.push(Insertion { callee, position, role });
        let object = self.object_type(case, layout, position);
        for callee in object.into_iter().flat_map(|ty| self.changers(ty)) {
            add(callee, Role::Changes(0));
        }
        let shape = layout.positions[position].shape;
        let is_outermost = layout.outermost_choice(case, position) == position;
        for callee in self.program.targets.iter().map(|target| target.callable) {
            let callable = self.callable(callee);
            let is_function = callable.kind == CallKind::Function;
            if let Some(ty) =
                object.filter(|_| is_function && callable.changes_state && self.program.traits.allows_aliases)
                && let Some(parameter) =
                    callable.parameters.iter().position(|found| self.can_hold(found.shape, ty))
            {
                add(callee, Role::Changes(parameter));
            }
            let result = self.result_type(callee).filter(|&ty| self.ty(ty).family == Family::Object);
            if is_outermost
                && callable.kind != CallKind::Constructor
                && result.is_some_and(|ty| self.can_hold(shape, ty))
            {
                add(callee, Role::Produces);
            }
        }
        found
    }

    /// The calls that could change or produce an argument of the last call, or change the globals that it reads.
    pub fn extensions(&self, case: &Case, layout: &Layout) -> Vec<Insertion> {
        let is_argument = |&index: &usize| {
            let outermost = &layout.positions[layout.outermost_choice(case, index)];
            outermost.call + 1 == case.calls.len() && outermost.parent.is_none()
        };
        let insertions =
            (0..layout.len()).filter(is_argument).flat_map(|index| self.insertions(case, layout, index));
        insertions.chain(self.known_predecessors(case)).collect()
    }

    /// The calls that are known to change global state which the last call reads.
    pub fn known_predecessors(&self, case: &Case) -> Vec<Insertion> {
        let last = case.calls.last().map(|call| call.callee);
        let target = self.program.targets.iter().find(|target| Some(target.callable) == last);
        target
            .into_iter()
            .flat_map(|target| &target.predecessors)
            .copied()
            .map(Insertion::preceding)
            .collect()
    }

    pub fn is_extensible(&self, case: &Case) -> bool {
        !self.extensions(case, &Layout::of(self, case)).is_empty()
    }

    /// Whether an earlier call shares no object with the later ones, and so can matter only through global state
    /// or through a plain value that could be written down instead.
    pub fn has_unrelated_call(&self, case: &Case, layout: &Layout) -> bool {
        let is_maker = |call: &Call| {
            self.result_type(call.callee).is_some_and(|ty| self.ty(ty).family == Family::Object)
        };
        let takes_object = |call: usize| {
            (0..layout.len()).any(|index| {
                layout.positions[index].call == call && self.object_type(case, layout, index).is_some()
            })
        };
        let earlier = case.calls[..case.calls.len() - 1].iter().enumerate();
        let mut functions = earlier.filter(|(_, call)| self.callable(call.callee).kind == CallKind::Function);
        let is_plain_result =
            |path| case.calls.iter().any(|call| Path::result(call.id) == path && !is_maker(call));
        functions.any(|(index, call)| !is_maker(call) && !takes_object(index))
            || (0..layout.len()).any(
                |index| matches!(layout.value(case, index), Value::Alias(path) if is_plain_result(*path)),
            )
    }

    /// Whether the case makes an object that the callable takes.
    pub fn can_follow(&self, case: &Case, callable: CallableId) -> bool {
        let mut made = case.calls.iter().filter_map(|call| self.result_type(call.callee));
        let callable = self.callable(callable);
        let takers =
            if self.program.traits.allows_aliases { usize::MAX } else { callable.kind.has_receiver().into() };
        let is_taken =
            |ty| callable.parameters.iter().take(takers).any(|parameter| self.can_hold(parameter.shape, ty));
        made.any(|ty| self.ty(ty).family == Family::Object && is_taken(ty))
    }

    /// The calls whose result is no object and could still feed a position: a handle, a key, an encoded text.
    pub fn feeders(&self, layout: &Layout, position: usize) -> Vec<Insertion> {
        let fits = |&callee: &CallableId| {
            self.program.traits.allows_aliases
                && self
                    .result_type(callee)
                    .is_some_and(|ty| self.can_hold(layout.positions[position].shape, ty))
        };
        let callees = self.program.targets.iter().map(|target| target.callable).filter(fits);
        callees.map(|callee| Insertion { callee, position, role: Role::Produces }).collect()
    }

    /// The functions that could change global state before the last call.
    pub fn predecessors(&self) -> Vec<Insertion> {
        let changes_globals = |&callee: &CallableId| {
            let callable = self.callable(callee);
            callable.kind == CallKind::Function && callable.changes_state
        };
        let callees = self.program.targets.iter().map(|target| target.callable).filter(changes_globals);
        callees.map(Insertion::preceding).collect()
    }

    /// The case with one more call, whose other arguments are `arguments`, and the index of that call.
    pub fn insert(
        &self,
        case: &Case,
        layout: &Layout,
        insertion: Insertion,
        mut arguments: Vec<Value>,
    ) -> Option<(Case, usize)> {
        let Insertion { callee, position, role } = insertion;
        let parameters = &self.callable(callee).parameters;
        let mut longer = case.clone();
        let mut at =
            if role == Role::Precedes { case.calls.len() - 1 } else { layout.positions[position].call };
        let mut id = fresh_call_id(case);
        match role {
            Role::Precedes => {}
            Role::Changes(parameter) => {
                let ty = self.object_type(case, layout, position)?;
                let mut object = layout.value(case, position).clone();
                if let Value::Choice(_, inner) = &object
                    && let Value::Object(maker, made_from) = &**inner
                {
                    // An object that is built in place gets a call of its own, so that it exists earlier.
                    let made = Call { id, callee: *maker, arguments: made_from.clone() };
                    *layout.value_mut(&mut longer, position) = Value::Alias(Path::result(id));
                    longer.calls.insert(at, made);
                    follow_hoisted(&mut longer, layout, position + 1, at, self);
                    (object, at, id) = (Value::Alias(Path::result(id)), at + 1, fresh_call_id(&longer));
                }
                arguments[parameter] = self.wrap(parameters[parameter].shape, ty, object)?;
            }
            Role::Produces => {
                let shape = layout.positions[position].shape;
                let result = self.wrap(shape, self.result_type(callee)?, Value::Alias(Path::result(id)))?;
                *layout.value_mut(&mut longer, position) = result;
                let replaced = (position..layout.positions[position].end).find_map(|inner| {
                    let is_alias = matches!(layout.value(case, inner), Value::Alias(_));
                    let ty = self
                        .object_type(case, layout, inner)
                        .filter(|_| layout.outermost_choice(case, inner) == position)?;
                    is_alias.then(|| (ty, layout.value(case, inner).clone()))
                });
                if let Some((ty, replaced)) = replaced
                    && let Some(parameter) =
                        parameters.iter().position(|found| self.can_hold(found.shape, ty))
                {
                    arguments[parameter] = self.wrap(parameters[parameter].shape, ty, replaced)?;
                }
            }
        }
        longer.calls.insert(at, Call { id, callee, arguments });
        self.mend_aliases(&mut longer);
        (longer.calls.len() <= self.max_calls()).then_some((longer, at))
    }

    /// The type of the object that a position builds or refers to.
    pub fn object_type(&self, case: &Case, layout: &Layout, position: usize) -> Option<TypeId> {
        let ty = match layout.value(case, position) {
            Value::Choice(_, inner) if matches!(**inner, Value::Object(..)) => {
                layout.positions[position + 1].shareable
            }
            Value::Alias(path) => match case.calls.iter().find(|call| Path::result(call.id) == *path) {
                Some(call) => self.result_type(call.callee),
                None => layout.positions[layout.find(*path)?].shareable,
            },
            _ => None,
        };
        ty.filter(|&ty| self.ty(ty).family == Family::Object)
    }
}

/// Points the aliases of the object that was at `object`, and of its parts, at the call that now makes it.
fn follow_hoisted(case: &mut Case, before: &Layout, object: usize, call: usize, space: &Space) {
    let after = Layout::of(space, case);
    let old_parts =
        before.positions[object + 1..before.positions[object].end].iter().map(|position| position.path);
    let new_parts =
        after.positions.iter().filter(|position| position.call == call).map(|position| position.path);
    let mut moved: FxHashMap<Path, Path> = old_parts.zip(new_parts).collect();
    moved.insert(before.positions[object].path, Path::result(case.calls[call].id));
    for index in 0..after.len() {
        if let Value::Alias(path) = after.value_mut(case, index) {
            *path = moved.get(path).copied().unwrap_or(*path);
        }
    }
}
