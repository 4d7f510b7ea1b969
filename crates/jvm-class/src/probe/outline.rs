//! What there is to cover in the classes of one source file.

use std::sync::Arc;

use pathcomb_model::{Routine, RoutineId, Site, SiteId, SiteKind};
use rustc_hash::FxHashMap;

use super::idioms;
use super::sites::{Marks, Numbering, mark};
use crate::{ClassFile, Code, Definition, Dispatch, Instruction, Literal, Member};

/// The sites and routines of the classes under test.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub classes: Vec<Arc<ClassFile>>,
    /// For `Program::sites`.
    pub sites: Vec<Site>,
    /// For `Program::routines`: one for each method with code, but for static initialisers.
    pub routines: Vec<Routine>,
    routine_ids: FxHashMap<Member, RoutineId>,
    pub(crate) marks: FxHashMap<Member, Arc<Marks>>,
    /// One more than the greatest number of a site, listed or not.
    pub(crate) site_count: u32,
}

impl Outline {
    pub fn new(classes: Vec<Arc<ClassFile>>) -> Outline {
        let mut outline = Outline::default();
        for (_, method, code) in bodies(&classes).filter(|(_, method, _)| &*method.member.name != "<clinit>")
        {
            outline.routine_ids.insert(method.member.clone(), RoutineId::at(outline.routines.len()));
            outline.routines.push(Routine {
                digest: None,
                name: method.member.label(),
                line: code.first_line(),
                calls: Vec::new(),
            });
        }
        // The sites that do not count are numbered after those that do, so a first round has to count those.
        for _ in 0..2 {
            outline.site_count = outline.sites.len() as u32;
            outline.sites.clear();
            for (class, method, code) in bodies(&classes) {
                let routine = outline.routine(&method.member);
                let listed = (!idioms::is_generated(class, method, code)).then_some(&mut outline.sites);
                let marks = mark(code, &mut Numbering { listed, routine, unlisted: &mut outline.site_count });
                outline.marks.insert(method.member.clone(), Arc::new(marks));
            }
        }
        for (_, method, code) in bodies(&classes) {
            if let Some(routine) = outline.routine(&method.member) {
                outline.routines[routine.index()].calls = outline.callees(code);
            }
        }
        Outline { classes, ..outline }
    }

    pub fn routine(&self, method: &Member) -> Option<RoutineId> {
        self.routine_ids.get(method).copied()
    }

    pub fn has_class(&self, name: &str) -> bool {
        self.classes.iter().any(|class| &*class.name == name)
    }

    /// A site on a line of one of a class's methods with this name, as a stack trace gives them.
    pub fn site_on(&self, class: &str, method: &str, line: u32) -> Option<SiteId> {
        let class = self.classes.iter().find(|known| &*known.name == class)?;
        let methods = class.methods.iter().filter(|known| &*known.member.name == method);
        let marks =
            methods.filter_map(|method| self.marks.get(&method.member)).flat_map(|marks| marks.iter());
        let sites = marks.flat_map(|mark| [mark.statement, mark.site]).flatten();
        let on_line =
            sites.filter_map(|id| Some((id, self.sites.get(id.index()).filter(|it| it.line == line)?)));
        on_line.min_by_key(|(_, site)| site.kind != SiteKind::Statement).map(|(id, _)| id)
    }

    /// An inherited or overriding method may be the one that runs, and a library may call any method of a nested class.
    fn callees(&self, code: &Code) -> Vec<RoutineId> {
        let mut found = Vec::new();
        let mut add = |is_callee: &dyn Fn(&Member) -> bool| {
            found.extend(self.routine_ids.iter().filter(|(known, _)| is_callee(known)).map(|(_, id)| *id));
        };
        for instruction in &code.instructions {
            match instruction {
                Instruction::Invoke(dispatch, method, _) => {
                    let is_exact = *dispatch != Dispatch::Virtual && self.routine(method).is_some();
                    add(&|known| {
                        (&known.name, &known.descriptor) == (&method.name, &method.descriptor)
                            && (known.class == method.class || !is_exact && !method.is_constructor())
                    });
                }
                Instruction::Dynamic(site) => add(&|known| {
                    site.constants
                        .iter()
                        .any(|it| matches!(it, Literal::Handle(handle) if handle.member == *known))
                }),
                Instruction::New(class) if is_local(class) => add(&|known| known.class == *class),
                _ => {}
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// Compilers number anonymous and local classes.
fn is_local(class: &str) -> bool {
    class.rsplit_once('$').is_some_and(|(_, name)| name.starts_with(|first: char| first.is_ascii_digit()))
}

fn bodies(classes: &[Arc<ClassFile>]) -> impl Iterator<Item = (&ClassFile, &Definition, &Code)> {
    classes.iter().flat_map(|class| {
        class.methods.iter().filter_map(move |method| Some((&**class, method, &**method.code.as_ref()?)))
    })
}
