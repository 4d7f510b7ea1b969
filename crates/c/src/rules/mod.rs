//! What the rules watch in a program: which functions, and which of their values are handles.

mod declared;
mod probes;
mod recorder;
mod tap;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pathcomb_c_code::{CType, CTypeId, Code, FunctionId};
use pathcomb_c_machine::{Handle, Hook, Leaf, StandIn, Watchlist, is_modelled};
use pathcomb_model::{FrontEndError, RuleSubject, Seen, SubjectMethod};
use pathcomb_rules::{Moment, Reading, Root, Rule, Watched};

use self::declared::Declared;
pub(crate) use self::probes::members;
use self::probes::{Interface, Way};
pub(crate) use self::recorder::{BROKEN, breach, record};
use self::tap::Tap;
use crate::discover::kinds::Kinds;
use crate::{Project, Settings};

#[derive(Default)]
pub struct Watching {
    pub list: Arc<Watchlist>,
    /// How a native program passes on a call of each watched function.
    taps: BTreeMap<FunctionId, Tap>,
    pub stand_ins: Vec<(String, StandIn)>,
    pub subjects: Vec<RuleSubject>,
    pub possible_subjects: Vec<String>,
}

/// A function that a rule may watch. One that the program never mentions has no id.
struct Method<'a> {
    name: &'a str,
    id: Option<FunctionId>,
    interface: Interface<'a>,
    /// None under a rule about the whole program.
    handle: Option<Way<'a>>,
    makes_handle: bool,
}

struct Survey<'a> {
    project: &'a Project,
    code: &'a Code,
    declared: &'a Declared,
}

impl Watching {
    /// `owns_state` says whether the target is the whole program.
    pub fn new(settings: &Settings, project: &Project, owns_state: bool) -> Result<Watching, FrontEndError> {
        if settings.rules.is_empty() {
            return Ok(Watching::default());
        }
        let (code, declared) = (&*project.code, look_up(settings, project));
        let (survey, mut watching, mut hooks) =
            (Survey { project, code, declared: &declared }, Watching::default(), Vec::new());
        for (rule, index) in settings.rules.all().iter().zip(0..) {
            let methods = survey.methods(&rule.watched);
            let Some(subject) = survey.subject(index, &rule.watched, &methods) else {
                watching.possible_subjects = survey.possible_subjects();
                continue;
            };
            // The command reports a wrong name, with its place in the file.
            let is_sound = settings.rules.check(&subject).is_ok();
            watching.subjects.push(subject);
            for method in methods.iter().filter(|_| is_sound) {
                let Some(id) = method.id else { continue };
                hooks.push(survey.hook(rule, index, id, method)?);
                watching.taps.extend(Tap::new(method.interface).map(|tap| (id, tap)));
                if code.function(id).body.is_none() && !is_modelled(method.name) {
                    watching.add_stand_in(method);
                }
            }
        }
        hooks.sort_by_key(|hook: &Hook| hook.function);
        watching.list = Arc::new(Watchlist { rules: settings.rules.clone(), hooks, owns_state });
        Ok(watching)
    }

    fn add_stand_in(&mut self, method: &Method<'_>) {
        let Interface { code, signature, .. } = method.interface;
        let stand_in = match code.pointee(signature.result) {
            Some(_) => StandIn::Object,
            None if method.handle.as_ref().is_some_and(Way::is_result) => StandIn::Descriptor,
            None => StandIn::Input,
        };
        match self.stand_ins.iter_mut().find(|(name, _)| name == method.name) {
            Some((_, known @ StandIn::Input)) => *known = stand_in,
            Some(_) => {}
            None => self.stand_ins.push((method.name.to_owned(), stand_in)),
        }
    }
}

/// Finds the functions and constants that the rules name, and that the IR says too little of.
fn look_up(settings: &Settings, project: &Project) -> Declared {
    let (code, all) = (&*project.code, || settings.rules.all().iter().map(|rule| &rule.watched));
    let is_identifier = |name: &&str| name.chars().all(|next| next.is_alphanumeric() || next == '_');
    let is_defined = |name: &str| code.find(name).is_some_and(|id| code.function(id).body.is_some());
    let methods = || all().flat_map(|watched| &watched.methods).map(|method| method.name.as_str());
    let functions: BTreeSet<&str> =
        methods().filter(|name| !is_defined(name)).filter(is_identifier).collect();
    let readings = all().flat_map(|watched| {
        watched.methods.iter().flat_map(|method| &method.readings).chain(watched.any_method.iter().flatten())
    });
    let names =
        readings.filter_map(|it| if let Root::Name(name) = &it.root { Some(name.as_str()) } else { None });
    let (functions, mut declared) = (Vec::from_iter(functions), Declared::default());
    let homes = methods().filter_map(|name| code.find(name)).map(|id| code.function(id).unit);
    let units: BTreeSet<usize> = homes.chain([0]).collect();
    units.iter().for_each(|&unit| declared.search(settings, &project.units[unit], &functions, &[]));

    let survey = Survey { project, code, declared: &declared };
    let parameters: BTreeSet<&str> = all()
        .flat_map(|it| survey.methods(it))
        .flat_map(|method| method.interface.parameter_names())
        .collect();
    let is_unknown = |name: &&str| !parameters.contains(name) && survey.outer(name).is_none();
    let constants = Vec::from_iter(names.filter(is_unknown).filter(is_identifier).collect::<BTreeSet<_>>());
    units.iter().for_each(|&unit| declared.search(settings, &project.units[unit], &[], &constants));
    declared
}

fn names_handles(watched: &Watched) -> bool {
    watched.handle.is_some() || watched.methods.iter().any(|method| method.handle.is_some())
}

fn has_type(code: &Code, name: &str) -> bool {
    (0..code.types.len() as u32).any(|ty| is_named(code, CTypeId(ty), name))
}

fn is_about_program(watched: &Watched) -> bool {
    !names_handles(watched) && ["", "program"].contains(&watched.subject.as_str())
}

/// Whether a type, under any typedefs, is the one of this name.
fn is_named(code: &Code, ty: CTypeId, subject: &str) -> bool {
    let is_alias = |other: &CType| matches!(other, CType::Typedef { name, inner, .. } if name == subject && code.record(*inner) == Some(code.bare(ty)));
    code.has_typedef(ty, &|name| name == subject)
        || matches!(code.plain(ty), CType::Record { tag, .. }
            if tag == subject || code.type_name(code.bare(ty)) == subject || code.types.iter().any(is_alias))
}

impl<'a> Survey<'a> {
    fn interface(&self, name: &str, id: Option<FunctionId>) -> Option<Interface<'a>> {
        let own = id.map(|id| (self.code, self.code.function(id)));
        let declared = self.declared.function(name).filter(|_| own.is_none_or(|(_, it)| it.body.is_none()));
        let (code, function) = declared.or(own)?;
        let (signature, is_variadic) = (function.signature.as_ref()?, function.is_variadic);
        Some(Interface { code, signature, is_variadic, is_declared: declared.is_some() })
    }

    /// The functions that a rule names and only other files of the project have, and the rest for suggestions.
    fn other_names(&self, watched: &Watched) -> impl Iterator<Item = &String> {
        let here = self.code.functions.iter().map(|function| &function.name);
        let all = here.chain(&self.declared.names).chain(self.project.all_functions.iter());
        all.filter(|name| match watched.readings(name) {
            Some(_) => self.interface(name, self.code.find(name)).is_none(),
            None => !name.contains('.') && !name.starts_with("__"),
        })
    }

    /// The functions that have the rule's subject.
    fn methods(&self, watched: &'a Watched) -> Vec<Method<'a>> {
        let (code, mut methods) = (self.code, Vec::new());
        let mut add = |name: &'a str, id: Option<FunctionId>| {
            let interface = self.interface(name, id)?;
            let handle =
                if is_about_program(watched) { None } else { Some(handle(watched, name, interface)?) };
            let makes_handle = handle.as_ref().is_some_and(Way::is_result);
            methods.push(Method { name, id, interface, handle, makes_handle });
            Some(())
        };
        for (function, index) in code.functions.iter().zip(0..) {
            let is_public = function.place.is_some() && !function.is_static && function.name != "main";
            if watched.readings(&function.name).is_some() && (is_public || watched.any_method.is_none()) {
                add(&function.name, Some(FunctionId(index)));
            }
        }
        for method in watched.methods.iter().filter(|method| code.find(&method.name).is_none()) {
            add(&method.name, None);
        }
        // Where the others take a handle and one takes a pointer to it, that one stores a new handle there.
        let least = methods.iter().filter_map(|method| method.handle.as_ref()?.depth()).min();
        for method in methods.iter_mut().filter(|method| !method.makes_handle) {
            if let Some(way) = method.handle.take_if(|way| way.depth() > least && way.may_carry()) {
                (method.handle, method.makes_handle) = (Some(way.follow()), true);
            }
        }
        methods
    }

    /// None if nothing here has the subject.
    fn subject(&self, rule: u32, watched: &Watched, found: &[Method<'_>]) -> Option<RuleSubject> {
        let code = self.code;
        let is_label = is_about_program(watched) || names_handles(watched);
        let is_taken = |method: &Method<'_>| {
            let typed = |way: &Way<'_>| fits(method.interface.code, way.ty, &watched.subject);
            !method.makes_handle || method.handle.as_ref().is_some_and(typed)
        };
        if !is_label && !found.iter().any(is_taken) && !has_type(code, &watched.subject) {
            return None;
        }
        let known = |name: &str, parameters| SubjectMethod { name: name.to_owned(), parameters };
        let names = |interface: Interface<'_>| Some(interface.parameter_names().map(str::to_owned).collect());
        let mut methods: Vec<SubjectMethod> =
            found.iter().map(|it| known(it.name, names(it.interface))).collect();
        if watched.any_method.is_none() {
            methods.extend(self.other_names(watched).map(|name| known(name, None)));
            // Listed with its parameters, a function whose handle is misspelt gets the right message.
            for method in &watched.methods {
                let lacks = |interface: &Interface<'_>| {
                    method
                        .handle
                        .as_ref()
                        .is_some_and(|name| name != "result" && interface.named(name).is_none())
                };
                let interface = self.interface(&method.name, code.find(&method.name)).filter(lacks);
                methods.extend(interface.map(|interface| known(&method.name, names(interface))));
            }
        }
        let handles = || found.iter().filter_map(|method| method.handle.as_ref());
        let readings =
            watched.methods.iter().flat_map(|it| &it.readings).chain(watched.any_method.iter().flatten());
        let outer = readings.filter_map(|reading| match &reading.root {
            Root::Name(name) => self.outer(name).map(|_| name.clone()),
            _ => None,
        });
        let fields = (!found.is_empty()).then(|| handles().flat_map(Way::field_names).collect());
        let others = code.globals.iter().map(|it| &it.name).chain(code.enumerators.iter().map(|it| &it.0));
        let globals = outer.chain(others.filter(|name| !name.is_empty()).cloned()).collect();
        Some(RuleSubject { rule, methods, fields, globals })
    }

    fn possible_subjects(&self) -> Vec<String> {
        let code = self.code;
        let name = |id: CTypeId| match code.ty(id) {
            CType::Record { tag, .. } if !tag.is_empty() && !tag.starts_with('_') => Some(code.type_name(id)),
            CType::Typedef { name, .. } if !name.starts_with('_') => Some(name.clone()),
            _ => None,
        };
        (0..code.types.len() as u32).map(CTypeId).filter_map(name).chain(["program".to_owned()]).collect()
    }

    /// A global or a constant.
    fn outer(&self, name: &str) -> Option<Way<'a>> {
        let globals = self.code.globals.iter().enumerate().filter(|(_, global)| global.name == name);
        if let Some((index, _)) = globals.min_by_key(|(_, global)| global.unit > 0 && global.is_static) {
            return Some(Way::global(self.code, index));
        }
        let member =
            self.code.enumerators.iter().find(|(own, _)| own == name).map(|(_, value)| Seen::int(*value));
        member.or_else(|| self.declared.constant(name)).map(|seen| Way::fixed(self.code, Leaf::Fixed(seen)))
    }

    fn hook(
        &self,
        rule: &Rule,
        index: u32,
        function: FunctionId,
        method: &Method<'a>,
    ) -> Result<Hook, FrontEndError> {
        let probe = |reading: &Reading| {
            let comes_late =
                reading.root == Root::Result || reading.root == Root::Receiver && method.makes_handle;
            let is_early = !comes_late && (reading.is_old || rule.watched.moment == Moment::Call);
            let start = match &reading.root {
                // Before the call there is no such object.
                Root::Receiver if comes_late && reading.is_old => {
                    return Ok(Way::fixed(self.code, Leaf::Fixed(Seen::Null)).probe(true));
                }
                Root::Receiver => method.handle.clone(),
                Root::Result => Some(method.interface.result()),
                Root::Name(name) => method.interface.named(name).or_else(|| self.outer(name)),
            };
            let Some(way) = start else { return Ok(Way::fixed(self.code, Leaf::Missing).probe(is_early)) };
            let way = reading.steps.iter().try_fold(way, Way::step).map_err(|cause| {
                FrontEndError::Setup(format!(
                    "the rule `{}` reads `{reading}` at `{}`, but {cause}",
                    rule.name, method.name
                ))
            })?;
            Ok(way.probe(is_early))
        };
        let readings = rule.watched.readings(method.name).unwrap_or_default();
        let handle = match &method.handle {
            None => Handle::Program,
            Some(way) if method.makes_handle => Handle::Made(way.handle(false)),
            Some(way) => Handle::Taken(way.handle(true)),
        };
        let probes = readings.iter().map(probe).collect::<Result<_, _>>()?;
        Ok(Hook { function, rule: index, method: method.name.to_owned(), handle, probes })
    }
}

/// Whether a type is the subject, or leads to it through one pointer or two.
fn fits(code: &Code, ty: CTypeId, subject: &str) -> bool {
    std::iter::successors(Some(ty), |&ty| code.pointee(ty)).take(3).any(|ty| is_named(code, ty, subject))
}

/// None if the function has none.
fn handle<'a>(watched: &Watched, name: &str, interface: Interface<'a>) -> Option<Way<'a>> {
    let own = watched.methods.iter().find(|method| method.name == name).and_then(|it| it.handle.as_deref());
    let (code, result) = (interface.code, interface.result());
    let result_unless_all = || Some(result.clone()).filter(|_| watched.any_method.is_none());
    let way = match (own, watched.handle.as_deref()) {
        (Some("result"), _) | (None, Some("result")) => Some(result.clone()),
        (Some(own), _) => interface.named(own),
        (None, Some(shared)) => interface.named(shared).or_else(result_unless_all),
        (None, None) => {
            let subject = watched.subject.as_str();
            let parameters =
                (0..interface.signature.parameters.len()).map(|index| interface.parameter(index));
            let typed = parameters
                .chain([result.clone()])
                .find(|way| way.depth().is_some() && fits(code, way.ty, subject));
            let is_type = subject.contains(' ') || has_type(code, subject);
            typed.or_else(|| interface.named(subject)).or_else(|| result_unless_all().filter(|_| !is_type))
        }
    };
    way.filter(|way| way.depth().is_some())
}
