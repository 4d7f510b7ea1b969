//! Rewrites whole classes, and remembers what the numbers in their probes mean.

use std::sync::Arc;

use pathcomb_model::SiteId;
use rustc_hash::FxHashMap;

use super::assemble::Body;
use super::emit::{Constants, Emitter, op};
use super::frames::Frames;
use super::probes::{Method, initialised};
use super::references::with_lambdas;
use super::sites::{Marks, Numbering, mark};
use super::{Outline, Place, Watchlist, idioms};
use crate::bytes::Put;
use crate::{Access, Attribute, ClassFile, Code, Definition, Instruction, Member, Signature};

/// The first version whose methods have stack map frames.
const FRAMES_SINCE: u16 = 50;

/// A method that writes to the log.
#[derive(Debug)]
pub struct Followed {
    pub member: Member,
    pub signature: Signature,
    pub is_static: bool,
    pub code: Arc<Code>,
    pub marks: Arc<Marks>,
}

#[derive(Debug)]
struct Statics {
    superclass: Option<Arc<str>>,
    names: Vec<Arc<str>>,
}

#[derive(Debug)]
pub struct Prober {
    outline: Outline,
    followed: Vec<Followed>,
    site_count: u32,
    /// By class.
    statics: FxHashMap<Arc<str>, Statics>,
    watchlist: Watchlist,
    places: Vec<Place>,
    /// Whether methods write to the log.
    is_logging: bool,
}

impl Prober {
    pub fn new(outline: Outline) -> Prober {
        Prober {
            site_count: outline.site_count,
            outline,
            followed: Vec::new(),
            statics: FxHashMap::default(),
            watchlist: Watchlist::default(),
            places: Vec::new(),
            is_logging: true,
        }
    }

    pub fn watching(self, watchlist: Watchlist) -> Prober {
        Prober { watchlist, ..self }
    }

    /// Leaves out all that symbolic tracing needs.
    pub fn without_log(self) -> Prober {
        Prober { is_logging: false, ..self }
    }

    /// By their numbers in the runtime's records.
    pub fn places(&self) -> &[Place] {
        &self.places
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// By their numbers in the log.
    pub fn followed(&self) -> &[Followed] {
        &self.followed
    }

    /// One more than the greatest site so far.
    pub fn site_count(&self) -> u32 {
        self.site_count
    }

    /// The class that declares a static field, which bytecode may name by a subclass.
    pub fn declaring_class<'a>(&'a self, field: &'a Member) -> &'a Arc<str> {
        let ancestry =
            std::iter::successors(Some(&field.class), |class| self.statics.get(*class)?.superclass.as_ref());
        let declares =
            |class: &&Arc<str>| self.statics.get(*class).is_some_and(|it| it.names.contains(&field.name));
        // Damaged classes may extend each other.
        ancestry.take(self.statics.len()).find(declares).unwrap_or(&field.class)
    }

    /// The class with probes. A method that would grow too large only counts coverage or, failing that, stays as it
    /// is. The follower takes either for a library's. `is_project` says whether the class is the user's own.
    pub fn rewrite(&mut self, class: &ClassFile, is_project: bool) -> Vec<u8> {
        let changed = is_project.then(|| with_lambdas(class, &self.watchlist)).flatten();
        let class = changed.as_ref().unwrap_or(class);
        let mut constants = Constants::after(class.pool.count());
        let names =
            class.fields.iter().filter(|field| field.is_static()).map(|field| field.member.name.clone());
        let statics = Statics { superclass: class.superclass.clone(), names: names.collect() };
        self.statics.insert(class.name.clone(), statics);
        let mut methods = class.methods.clone();
        for method in &mut methods {
            if let Some(bytes) = self.probe(class, method, is_project, &mut constants)
                && let Some(code) = method.attributes.iter_mut().find(|attribute| &*attribute.name == "Code")
            {
                code.bytes = bytes;
            }
        }
        let has_statics =
            class.fields.iter().any(|field| field.is_static() && !field.access.has(Access::FINAL));
        if is_project && has_statics && class.method("<clinit>", "()V").is_none() {
            methods.push(empty_initialiser(class, &mut constants));
        }
        match u16::try_from(constants.count) {
            Ok(count) => class.write(count, &constants.bytes, &methods),
            Err(_) => class.write(class.pool.count() as u16, &[], &class.methods),
        }
    }

    fn probe(
        &mut self,
        class: &ClassFile,
        definition: &Definition,
        is_project: bool,
        constants: &mut Constants,
    ) -> Option<Vec<u8>> {
        let (code, member) = (definition.code.as_ref()?, &definition.member);
        let signature = Signature::parse(&member.descriptor).ok()?;
        let marks = self.outline.marks.get(member).cloned().unwrap_or_else(|| Arc::new(self.unlisted(code)));
        let is_watched = is_project && !self.watchlist.calls.is_empty();
        let places = &if is_watched { self.add_places(definition, code, &marks) } else { Vec::new() };
        let refusals = &idioms::preconditions(definition, code);
        let mut method = Method { definition, code, marks: &marks, id: None, is_project, places, refusals };
        if !method.is_initialiser() && self.is_logging {
            method.id = Some(self.followed.len() as u32);
            if let Some(bytes) = assemble(class, &method, &signature, constants) {
                let (member, is_static) = (member.clone(), definition.is_static());
                self.followed.push(Followed { member, signature, is_static, code: code.clone(), marks });
                return Some(bytes);
            }
            method.id = None;
        }
        assemble(class, &method, &signature, constants).or_else(|| {
            // Without its statements it may fit, and still keep to the budget.
            assemble(class, &Method { marks: &self.unlisted(code), ..method }, &signature, constants)
        })
    }

    fn add_places(&mut self, method: &Definition, code: &Code, marks: &Marks) -> Vec<Option<u32>> {
        let (sites, is_own) = (&self.outline.sites, self.outline.has_class(&method.member.class));
        let place = |index: usize| {
            self.watchlist.has(method, code, index).then_some(())?;
            let line = code.lines[index];
            let is_here = |id: &SiteId| is_own && sites.get(id.index()).is_some_and(|site| site.line == line);
            let near = marks[index]
                .site
                .into_iter()
                .chain(marks[..=index].iter().rev().filter_map(|it| it.statement));
            let site = near.chain((0..sites.len()).map(SiteId::at)).find(is_here);
            let is_implicit = code.instructions[index..] == [Instruction::Return(None)]
                && code.lines[..index].last().is_some_and(|&before| before != line);
            self.places.push(Place { within: method.member.clone(), line, site, is_implicit });
            Some(self.places.len() as u32 - 1)
        };
        (0..code.instructions.len()).map(place).collect()
    }

    fn unlisted(&mut self, code: &Code) -> Marks {
        mark(code, &mut Numbering { listed: None, routine: None, unlisted: &mut self.site_count })
    }
}

fn assemble(
    class: &ClassFile,
    method: &Method<'_>,
    signature: &Signature,
    constants: &mut Constants,
) -> Option<Vec<u8>> {
    let mut out = Emitter::new(constants);
    method.prologue(&mut out, signature);
    let prologue = out.take();
    let (pieces, locals): (Vec<_>, Vec<_>) =
        (0..method.code.instructions.len()).map(|index| method.piece(&mut out, index)).unzip();
    let rescue = method.is_initialiser().then(|| {
        initialised(&mut out, false, &class.name);
        out.op(op::ATHROW).take()
    });
    let extra_locals = locals.into_iter().max().unwrap_or(0);
    let frames = (class.major >= FRAMES_SINCE)
        .then(|| Frames::read(method.definition, signature, method.code, constants));
    let frames = frames.transpose().ok()?;
    Body { original: method.code, prologue, pieces, rescue, extra_locals, frames }.assemble(constants)
}

/// An initialiser that does nothing but let the runtime see the class's static fields before any run writes them.
fn empty_initialiser(class: &ClassFile, constants: &mut Constants) -> Definition {
    let mut out = Emitter::new(constants);
    initialised(out.probe("initialising", "()V"), true, &class.name);
    let code = out.op(op::RETURN).take();
    let (mut bytes, max_stack, max_locals, no_handlers, no_attributes) = (Vec::new(), 1, 0, 0, 0);
    [max_stack, max_locals].into_iter().for_each(|number| bytes.put16(number));
    bytes.put32(code.len() as u32);
    bytes.extend(code);
    [no_handlers, no_attributes].into_iter().for_each(|number| bytes.put16(number));
    Definition {
        access: Access(Access::STATIC),
        member: Member::new(&class.name, "<clinit>", "()V"),
        attributes: vec![Attribute { name: "Code".into(), bytes, name_index: constants.text("Code") }],
        code: None,
        indices: [constants.text("<clinit>"), constants.text("()V")],
    }
}
