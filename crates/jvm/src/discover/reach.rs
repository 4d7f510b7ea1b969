//! What the code that a method may run asks of its surroundings.

use std::collections::BTreeSet;
use std::rc::Rc;

use pathcomb_jvm_class::{Instruction, JavaType, Member, Signature};
use rustc_hash::FxHashSet;

use super::generics::{OBJECT, named};
use super::library::{INPUT_CLASSES, Library, Memo, Method};

/// How many calls deep a clock is looked for.
const CLOCK_DEPTH: u32 = 4;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ambient {
    /// What `Symbolic.any…` or `Verifier.nondet…` gives for this type.
    Stream(JavaType),
    StandardInput,
}

/// What one method's own code does.
#[derive(Default)]
struct Summary {
    ambients: Vec<Ambient>,
    /// The user's methods that it may run.
    callees: Vec<Method>,
    trouble: Option<String>,
}

pub struct Reach<'l> {
    library: &'l Library,
    summaries: Memo<Member, Rc<Summary>>,
    clocks: Memo<(Member, u32), bool>,
}

impl<'l> Reach<'l> {
    pub fn new(library: &'l Library) -> Reach<'l> {
        Reach { library, summaries: Memo::default(), clocks: Memo::default() }
    }

    pub fn ambients(&self, methods: impl IntoIterator<Item = Method>) -> BTreeSet<Ambient> {
        self.walk(methods.into_iter().collect(), |_| true).iter().flat_map(|it| it.ambients.clone()).collect()
    }

    /// Why a class is of no use that the method needs, itself or through its calls within the source file.
    pub fn trouble(&self, method: &Method) -> Option<String> {
        let is_called = |(caller, callee): (&Method, &Method)| {
            self.library.is_own(&callee.class.name) && caller.callees().any(|it| *it == callee.member)
        };
        self.walk(vec![method.clone()], is_called).iter().find_map(|summary| summary.trouble.clone())
    }

    /// Whether it depends on the time or on chance, as far as its nearer callees show.
    pub fn is_erratic(&self, method: &Method) -> bool {
        self.reads_clock(method, CLOCK_DEPTH)
    }

    fn reads_clock(&self, method: &Method, depth: u32) -> bool {
        let is_erratic = |callee: &Member| match callee.key() {
            (_, "currentTimeMillis" | "nanoTime" | "now" | "random" | "randomUUID", _) => true,
            ("java/util/Date" | "java/util/Random" | "java/util/GregorianCalendar", "<init>", "()V") => true,
            ("java/util/Calendar", "getInstance", _) => true,
            (class, ..) if depth == 0 || self.library.is_platform(class) => false,
            _ => self.library.method(callee).is_some_and(|it| self.reads_clock(&it, depth - 1)),
        };
        !method.class.is_platform
            && self.clocks.get(&(method.member.clone(), depth), || false, || method.callees().any(is_erratic))
    }

    fn walk(
        &self,
        mut waiting: Vec<Method>,
        follows: impl Fn((&Method, &Method)) -> bool,
    ) -> Vec<Rc<Summary>> {
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(method) = waiting.pop() {
            if !method.class.is_platform && seen.insert(method.member.clone()) {
                let summary =
                    self.summaries.get(&method.member, Rc::default, || Rc::new(self.summary(&method)));
                waiting.extend(summary.callees.iter().filter(|callee| follows((&method, callee))).cloned());
                found.push(summary);
            }
        }
        found
    }

    /// Drivers are not looked for in jars, other than in the source file.
    fn is_users(&self, class: &str) -> bool {
        let class_path = &self.library.class_path;
        self.library.is_own(class)
            || !self.library.is_platform(class)
                && class_path.origin(class).is_some_and(|it| class_path.is_folder(it))
    }

    fn summary(&self, method: &Method) -> Summary {
        let (library, mut summary) = (self.library, Summary::default());
        let signature = Signature::parse(&method.member.descriptor).ok();
        let mut needed: Vec<JavaType> =
            signature.into_iter().flat_map(|it| it.parameters.into_iter().chain(it.result)).collect();
        for callee in method.callees() {
            needed.push(named(&callee.class));
            if INPUT_CLASSES.contains(&&*callee.class) {
                let result = Signature::parse(&callee.descriptor).ok().and_then(|it| it.result);
                summary.ambients.extend(result.map(Ambient::Stream));
            } else if self.is_users(&callee.class) {
                summary.callees.extend(library.method(callee));
            }
        }
        for instruction in method.code.iter().flat_map(|code| &code.instructions) {
            match instruction {
                Instruction::Get { field, .. }
                    if (&*field.class, &*field.name) == ("java/lang/System", "in") =>
                {
                    summary.ambients.push(Ambient::StandardInput);
                }
                Instruction::Get { field, is_static, .. } | Instruction::Put { field, is_static, .. } => {
                    needed.push(named(&field.class));
                    if *is_static && self.is_users(&field.class) {
                        summary.callees.extend(library.method(&Member::new(&field.class, "<clinit>", "()V")));
                    }
                }
                Instruction::New(class) if self.is_users(class) => {
                    // Its methods may be called under the name of a supertype.
                    let has_supertype = library.lineage(class).iter().skip(1).any(|it| &*it.name != OBJECT);
                    let methods = library.class(class).into_iter().flat_map(|it| Method::all_of(&it));
                    summary.callees.extend(methods.filter(|it| has_supertype && !it.is_static()));
                }
                Instruction::Cast(class) | Instruction::InstanceOf(class) => needed.push(named(class)),
                Instruction::NewArray(ty, _) => needed.push(ty.clone()),
                _ => {}
            }
        }
        if library.is_own(&method.class.name) {
            summary.trouble = needed.iter().find_map(|ty| library.trouble(ty));
        }
        summary
    }
}
