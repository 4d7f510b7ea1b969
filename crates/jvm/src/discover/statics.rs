//! Which calls change the static state that a target reads.

use std::collections::BTreeSet;

use pathcomb_jvm_class::{Instruction, Member};
use pathcomb_jvm_script::Action;

use super::catalogue::Catalogue;
use super::library::Method;

/// The static fields that a method uses, with the methods of its source file that it calls.
#[derive(Default)]
struct Footprint {
    read: BTreeSet<Member>,
    changed: BTreeSet<Member>,
}

impl Catalogue<'_> {
    pub fn add_predecessors(&mut self) {
        let calls = self.library.own.iter().flat_map(|class| self.calls_of(class));
        let is_watched = |method: &Method| self.makers.usages.watched.contains(&*method.member.name);
        let changers: Vec<_> = calls
            .filter(|(method, call)| {
                call.operation.action != Action::Call
                    && (is_watched(method) || self.makers.usages.changes_statics(method))
                    && self.makers.reach.trouble(method).is_none()
                    && self.judge(method, Some(call)).is_ok()
            })
            .map(|(method, call)| (is_watched(&method), self.footprint(&method).changed, call))
            .collect();
        for index in (0..self.tables.program.targets.len()).filter(|_| !changers.is_empty()) {
            let invocation = &self.invocations[self.tables.program.targets[index].callable.index()];
            let read = invocation.method.as_ref().map(|it| self.footprint(it).read).unwrap_or_default();
            for (.., call) in
                changers.iter().filter(|(is_watched, changed, _)| *is_watched || !changed.is_disjoint(&read))
            {
                let callable = self.callable(call, false, 1);
                self.tables.program.targets[index].predecessors.push(callable);
            }
        }
    }

    fn footprint(&self, method: &Method) -> Footprint {
        let (library, mut footprint) = (self.library, Footprint::default());
        let (mut waiting, mut seen) = (vec![method.clone()], BTreeSet::new());
        while let Some(method) = waiting.pop() {
            let changes_objects = self.makers.usages.changes_static_objects(&method);
            for instruction in method.code.iter().flat_map(|code| &code.instructions) {
                match instruction {
                    Instruction::Get { field, is_static: true, .. } if !library.is_platform(&field.class) => {
                        let is_changed = changes_objects && field.descriptor.len() > 1;
                        footprint.changed.extend(is_changed.then(|| library.field(field)));
                        footprint.read.insert(library.field(field));
                    }
                    Instruction::Put { field, is_static: true, .. } => {
                        footprint.changed.insert(library.field(field));
                    }
                    _ => {}
                }
            }
            let callees =
                method.callees().filter(|it| library.is_own(&it.class) && seen.insert((*it).clone()));
            waiting.extend(callees.filter_map(|callee| library.method(callee)));
        }
        footprint
    }
}
