//! The classes that rules are about, and what the runtime must record of their calls.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use pathcomb_jvm_class::probe::Watchlist;
use pathcomb_jvm_class::{Access, Member, Signature};
use pathcomb_jvm_follow::Read;
use pathcomb_jvm_script::Writer;
use pathcomb_model::{RuleSubject, SubjectMethod};
use pathcomb_rules::{Moment, Reading, Root, Rules, Watched};

use super::class::Class;
use super::generics::OBJECT;
use super::library::{Library, Method};
use super::lookup::dotted;

const CONSTRUCTOR: &str = "<init>";

/// The rules, as they apply to one source file.
#[derive(Clone, Debug, Default)]
pub struct Watching {
    pub rules: Arc<Rules>,
    pub watchlist: Watchlist,
    pub subjects: Vec<RuleSubject>,
    pub possible_subjects: Vec<String>,
    /// The methods that the rules name.
    pub named: BTreeSet<String>,
    /// For the runtime's `Watcher`, one for each subject.
    plans: Vec<Writer>,
}

impl Watching {
    pub fn new(rules: &Arc<Rules>, library: &Library) -> Watching {
        let mut watching = Watching { rules: rules.clone(), ..Watching::default() };
        for (index, rule) in rules.all().iter().enumerate() {
            let classes = subjects(library, &rule.watched);
            if !classes.is_empty() {
                watching.add(index, &rule.watched, &classes, library);
            }
        }
        if watching.subjects.len() < rules.all().len() {
            let spellings =
                |name: String| [dotted(name.rsplit(['/', '$']).next().unwrap_or(&name)), dotted(&name)];
            watching.possible_subjects = library.known_classes().into_iter().flat_map(spellings).collect();
        }
        watching
    }

    pub fn describe(&self, message: &mut Writer) {
        message.count(self.plans.len()).bytes.extend(self.plans.iter().flat_map(|plan| &plan.bytes));
    }

    fn add(&mut self, rule: usize, watched: &Watched, classes: &[Rc<Class>], library: &Library) {
        let is_on_return = watched.moment == Moment::Return;
        let fields = classes.iter().flat_map(|class| family(library, class)).flat_map(|class| {
            let is_readable =
                |it: &&pathcomb_jvm_class::Definition| !class.is_platform || it.access.has(Access::PUBLIC);
            Vec::from_iter(
                class
                    .fields
                    .iter()
                    .filter(is_readable)
                    .map(|it| (it.member.name.to_string(), it.is_static())),
            )
        });
        let fields: BTreeSet<_> = fields.collect();
        let globals: Vec<String> =
            fields.iter().filter(|field| field.1).map(|field| field.0.clone()).collect();
        let (mut entries, mut methods) = (Vec::new(), Vec::new());
        for method in classes.iter().flat_map(|class| methods_of(library, class, watched)) {
            let (name, parameters) = (method.member.name.to_string(), parameter_names(library, &method));
            if let Some(readings) = watched.readings(&name) {
                // A subtype may narrow the types of a method, or overload it.
                let keys =
                    [format!("{name}{}", method.member.descriptor), format!("{name} {}", parameters.len())];
                entries.extend(keys.map(|key| (key, readings, parameters.clone())));
                entries.push((name.clone(), readings, Vec::new()));
                self.watchlist.calls.insert(method.member.name.clone());
                self.watchlist.returns.extend(is_on_return.then(|| method.member.name.clone()));
            }
            let numbered = (0..parameters.len()).map(|index| format!("arg{index}"));
            let parameters = Some(parameters.iter().flatten().cloned().chain(numbered).collect());
            methods.push(SubjectMethod { name, parameters });
        }
        let needs_no_call = |readings: &&[Reading]| readings.iter().all(|it| !it.is_old);
        if let Some(readings) = watched.any_method.as_deref().filter(|it| is_on_return && needs_no_call(it)) {
            entries.push((CONSTRUCTOR.to_owned(), readings, Vec::new()));
            self.watchlist.calls.insert(CONSTRUCTOR.into());
            self.watchlist.returns.insert(CONSTRUCTOR.into());
        }
        let mut plan = Writer::default();
        plan.count(rule).byte(is_on_return.into()).count(classes.len());
        classes.iter().fold(&mut plan, |plan, class| plan.name(&class.name)).count(entries.len());
        for (key, readings, parameters) in entries {
            plan.name(&key).count(readings.len());
            readings.iter().for_each(|reading| write_reading(&mut plan, reading, &parameters, &globals));
        }
        self.plans.push(plan);
        self.named.extend(watched.methods.iter().map(|method| method.name.clone()));
        let fields = Some(fields.into_iter().map(|field| field.0).collect());
        self.subjects.push(RuleSubject { rule: rule as u32, methods, fields, globals });
    }
}

/// Of several classes with one name, those that have the rule's methods. If none has, the nearest shows what is wrong.
fn subjects(library: &Library, watched: &Watched) -> Vec<Rc<Class>> {
    let mut classes = library.classes_named(&watched.subject);
    let fits = |class: &Rc<Class>| {
        let methods = methods_of(library, class, watched);
        watched.methods.iter().all(|wanted| methods.iter().any(|it| *it.member.name == wanted.name))
    };
    if classes.iter().any(fits) && watched.any_method.is_none() {
        classes.retain(fits);
    } else {
        classes.sort_by_key(|class| class.is_platform);
        classes.truncate(1);
    }
    classes
}

/// The class with its supertypes and subtypes.
fn family(library: &Library, class: &Class) -> Vec<Rc<Class>> {
    let subclasses = library.subclasses(class);
    library.lineage(&class.name).iter().chain(subclasses.iter()).cloned().collect()
}

/// For a rule that names no method, only those that a user of an instance calls.
fn methods_of(library: &Library, class: &Class, watched: &Watched) -> Vec<Method> {
    let counts = |method: &Method| {
        let is_internal = method.is_static() || method.access.has(Access::PRIVATE | Access::PROTECTED);
        !method.is_synthetic()
            && !method.member.name.starts_with('<')
            && (watched.any_method.is_none() || !is_internal && &*method.class.name != OBJECT)
    };
    library.lineage(&class.name).iter().flat_map(Method::all_of).filter(counts).collect()
}

/// A class file has none for an abstract method, unless javac was given `-parameters`. An implementation's then serve.
fn parameter_names(library: &Library, method: &Method) -> Vec<Option<String>> {
    let implementations = library.subclasses(&method.class);
    let implementations = implementations
        .iter()
        .filter_map(|class| library.method(&Member { class: class.name.clone(), ..method.member.clone() }));
    let mut names = [method.clone()].into_iter().chain(implementations).map(|it| it.class.kept_names(&it));
    let count = Signature::parse(&method.member.descriptor).map_or(0, |it| it.parameters.len());
    names.find(|names| names.iter().all(Option::is_some)).unwrap_or_else(|| vec![None; count])
}

fn write_reading(plan: &mut Writer, reading: &Reading, parameters: &[Option<String>], globals: &[String]) {
    use pathcomb_rules::Access::{Field, Index};
    let mut steps = reading.steps.clone();
    let root = match &reading.root {
        Root::Receiver => Read::RECEIVER,
        Root::Result => Read::RESULT,
        Root::Name(name) => {
            let position = parameters.iter().position(|it| it.as_ref() == Some(name));
            match position.or_else(|| name.strip_prefix("arg")?.parse::<u8>().ok().map(usize::from)) {
                Some(position) => position as i32,
                None if globals.contains(name) => {
                    steps.insert(0, Field(name.clone()));
                    Read::RECEIVER
                }
                None => Read::MISSING,
            }
        }
    };
    plan.byte(reading.is_old.into()).int(root).count(steps.len());
    for step in &steps {
        match step {
            Field(name) => plan.byte(1).name(name),
            Index(index) => plan.byte(0).long(*index),
        };
    }
}
