//! The fields and getters through which a test may look at an object without changing it.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use pathcomb_jvm_class::{Access, Code, Definition, Dispatch, Instruction, JavaType, Member, Test};

use crate::discover::{Library, Memo, Method};

const MAX_PLAIN_VIEWS: usize = 12;
const MAX_COMPOUND_VIEWS: usize = 6;
/// How deep the calls of a getter are searched for a change.
const MAX_DEPTH: u32 = 3;

const TO_STRING: &str = "toString ()Ljava/lang/String;";
/// The views of the JDK's types and their subtypes. The first entry that fits counts.
const PLATFORM_VIEWS: [(&str, &[&str]); 24] = [
    ("java/util/Optional", &["isPresent ()Z", "get ()Ljava/lang/Object;"]),
    ("java/util/OptionalInt", &["isPresent ()Z", "getAsInt ()I"]),
    ("java/util/OptionalLong", &["isPresent ()Z", "getAsLong ()J"]),
    ("java/util/OptionalDouble", &["isPresent ()Z", "getAsDouble ()D"]),
    ("java/util/Map$Entry", &["getKey ()Ljava/lang/Object;", "getValue ()Ljava/lang/Object;"]),
    ("java/util/concurrent/atomic/AtomicReference", &["get ()Ljava/lang/Object;"]),
    ("java/util/concurrent/atomic/AtomicBoolean", &["get ()Z"]),
    ("java/util/Iterator", &["hasNext ()Z"]),
    ("java/util/stream/Stream", &["toArray ()[Ljava/lang/Object;"]),
    ("java/util/stream/IntStream", &["toArray ()[I"]),
    ("java/util/Date", &["getTime ()J"]),
    ("java/util/Calendar", &["getTimeInMillis ()J"]),
    ("java/io/ByteArrayOutputStream", &["toByteArray ()[B"]),
    ("java/nio/Buffer", &["position ()I", "limit ()I"]),
    ("java/lang/CharSequence", &[TO_STRING]),
    ("java/lang/Number", &[TO_STRING]),
    ("java/io/StringWriter", &[TO_STRING]),
    ("java/time/temporal/TemporalAccessor", &[TO_STRING]),
    ("java/time/temporal/TemporalAmount", &[TO_STRING]),
    ("java/util/BitSet", &[TO_STRING]),
    ("java/util/Locale", &[TO_STRING]),
    ("java/util/UUID", &[TO_STRING]),
    ("java/util/regex/Pattern", &[TO_STRING]),
    ("java/net/URI", &[TO_STRING]),
];

/// How the names of the JDK's methods start that change their receiver.
const CHANGERS: [&str; 22] = [
    "add",
    "append",
    "clear",
    "close",
    "compareAnd",
    "compute",
    "decrement",
    "getAnd",
    "increment",
    "next",
    "offer",
    "poll",
    "pop",
    "print",
    "push",
    "put",
    "read",
    "remove",
    "set",
    "take",
    "wait",
    "write",
];
/// The JDK's methods whose results belong to the moment or to the machine.
const ERRATIC: [&str; 10] = [
    "currentTimeMillis",
    "nanoTime",
    "now",
    "random",
    "randomUUID",
    "identityHashCode",
    "getProperty",
    "getenv",
    "exit",
    "sleep",
];

#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// A field, or a method without parameters.
    pub member: Member,
}

impl View {
    pub fn is_field(&self) -> bool {
        !self.member.descriptor.starts_with('(')
    }

    /// Erased.
    pub fn ty(&self) -> Option<JavaType> {
        JavaType::parse(self.member.descriptor.trim_start_matches("()")).ok()
    }

    fn is_plain(&self) -> bool {
        self.ty().is_some_and(|ty| ty.unboxed().is_some() || ty.class_name() == Some("java/lang/String"))
    }
}

pub struct Views<'l> {
    library: &'l Library,
    known: Memo<(Arc<str>, bool), Rc<[View]>>,
}

impl<'l> Views<'l> {
    pub fn new(library: &'l Library) -> Views<'l> {
        Views { library, known: Memo::default() }
    }

    /// The most telling first.
    pub fn of(&self, class: &str, are_static: bool) -> Rc<[View]> {
        self.known.get(&(class.into(), are_static), Rc::default, || match self.library.is_platform(class) {
            true => self.of_platform(class),
            false => {
                let (plain, compound): (Vec<_>, Vec<_>) =
                    self.of_user(class, are_static).into_iter().partition(View::is_plain);
                let compound = compound.into_iter().take(MAX_COMPOUND_VIEWS);
                plain.into_iter().take(MAX_PLAIN_VIEWS).chain(compound).collect()
            }
        })
    }

    /// Those by which two versions are compared, each under a label that a field and its getter share. A getter that
    /// only reads a field is replaced by that field.
    pub fn compared(&self, class: &str, are_static: bool) -> BTreeMap<String, Member> {
        let library = self.library;
        let views = match library.is_platform(class) {
            true => self.of_platform(class).iter().filter(|_| !are_static).cloned().collect(),
            false => self.of_user(class, are_static),
        };
        let (mut found, is_alone) = (BTreeMap::new(), views.len() == 1);
        for View { member } in views {
            let method = library.method(&member).filter(|it| !it.class.is_platform);
            let code = method.as_ref().and_then(|it| it.code.as_ref());
            let read = code.and_then(|code| field_read_by(code)).map(|field| library.field(field));
            let is_computed = method.is_some() && read.is_none();
            // Each of these would lead to another, and `toString` only repeats the rest.
            let is_needless = member.descriptor.ends_with(&format!(")L{class};"))
                || &*member.name == "toString" && !is_alone;
            if !(is_computed && (are_static || is_needless)) {
                found.entry(property(&member.name)).or_insert(read.unwrap_or(member));
            }
        }
        found
    }

    fn of_platform(&self, class: &str) -> Rc<[View]> {
        let entry = PLATFORM_VIEWS.iter().find(|(owner, _)| self.library.is_subclass(class, owner));
        let views = entry.into_iter().flat_map(|(owner, views)| {
            let parts = views.iter().filter_map(|view| view.split_once(' '));
            parts.map(|(name, descriptor)| View { member: Member::new(owner, name, descriptor) })
        });
        views.collect()
    }

    fn of_user(&self, name: &str, are_static: bool) -> Vec<View> {
        let (library, mut ranked) = (self.library, Vec::new());
        let mut named: Vec<(Arc<str>, bool)> = Vec::new();
        let lineage = library.lineage(name);
        for (height, class) in lineage.iter().enumerate().filter(|(_, class)| !class.is_platform) {
            let mut is_new = |it: &Definition, is_field| {
                let key = (it.member.name.clone(), is_field);
                let is_new =
                    it.is_static() == are_static && library.can_use(class, it) && !named.contains(&key);
                named.extend(is_new.then_some(key));
                is_new && it.attribute("Deprecated").is_none()
            };
            for field in class.fields.iter().filter(|it| !are_static || !it.access.has(Access::FINAL)) {
                if is_new(field, true) {
                    ranked.push((0, height, View { member: field.member.clone() }));
                }
            }
            for method in Method::all_of(class).filter(|it| it.member.descriptor.starts_with("()")) {
                if is_new(&method, false) {
                    let view = View { member: method.member.clone() };
                    ranked.extend(self.rank(name, &method, &view).map(|rank| (rank, height, view)));
                }
            }
        }
        if !are_static && library.is_subclass(name, "java/lang/Throwable") {
            let member = Member::new("java/lang/Throwable", "getMessage", "()Ljava/lang/String;");
            ranked.extend((!named.contains(&(member.name.clone(), false))).then_some((
                1,
                0,
                View { member },
            )));
        }
        ranked.sort_by_key(|(rank, height, _)| (*rank, *height));
        ranked.into_iter().map(|it| it.2).collect()
    }

    /// Lower is more telling. None if the method is no view.
    fn rank(&self, class: &str, method: &Method, view: &View) -> Option<u32> {
        let (name, code) = (&*method.member.name, method.code.as_ref()?);
        view.ty()?;
        let after =
            |prefix| name.strip_prefix(prefix).is_some_and(|it: &str| it.starts_with(char::is_uppercase));
        let is_getter = ["get", "is", "has"].into_iter().any(after) || ["size", "length"].contains(&name);
        let is_copy = ["toArray", "toList"].contains(&name);
        let rank = match name {
            "hashCode" => return None,
            _ if field_read_by(code).is_some() => 1,
            "toString" => 2,
            _ if is_getter => 3,
            _ if view.is_plain() || is_copy => 4,
            _ => return None,
        };
        (!self.may_change(class, method, 0)).then_some(rank)
    }

    /// A guess from the bytecode. A wrong one costs assertions, as tests are tried before they are written.
    fn may_change(&self, class: &str, method: &Method, depth: u32) -> bool {
        let Some(code) = &method.code else { return method.access.has(Access::NATIVE) };
        let instructions = &code.instructions;
        // What a method has made itself is likely what it changes.
        let has_own_objects = instructions.iter().any(|instruction| match instruction {
            Instruction::New(made) => !self.library.is_subclass(made, "java/lang/Throwable"),
            Instruction::NewArray(..) => true,
            _ => instruction.callee().is_some_and(|callee| ["iterator", "clone"].contains(&&*callee.name)),
        });
        let is_cache = |stored: &Member| {
            instructions.windows(2).any(|pair| {
                matches!(pair, [Instruction::Get { field, .. }, Instruction::If(Test::Null(_), _)] if field == stored)
            }) && !instructions.contains(&Instruction::Throw)
        };
        instructions.iter().any(|instruction| match instruction {
            Instruction::Put { field, .. } => !is_cache(field),
            Instruction::ArrayStore(_) => !has_own_objects,
            Instruction::Invoke(dispatch, callee, _) if self.library.is_platform(&callee.class) => {
                let is_value =
                    callee.class.starts_with("java/math/") || callee.class.starts_with("java/time/");
                let changes =
                    *dispatch == Dispatch::Virtual && CHANGERS.iter().any(|it| callee.name.starts_with(it));
                ERRATIC.contains(&&*callee.name)
                    || callee.class.contains("Random")
                    || &*callee.class == "java/io/PrintStream"
                    || changes && !is_value && !has_own_objects
            }
            Instruction::Invoke(dispatch, callee, _) if depth < MAX_DEPTH && !callee.is_constructor() => {
                let is_own = *dispatch == Dispatch::Virtual && self.library.is_subclass(class, &callee.class);
                let target = Member {
                    class: if is_own { class.into() } else { callee.class.clone() },
                    ..callee.clone()
                };
                let is_searched = is_own || *dispatch != Dispatch::Virtual || !has_own_objects;
                is_searched
                    && self.library.method(&target).is_some_and(|it| {
                        !it.class.is_platform && self.may_change(&target.class, &it, depth + 1)
                    })
            }
            _ => false,
        })
    }
}

fn field_read_by(getter: &Code) -> Option<&Member> {
    match &getter.instructions[..] {
        [Instruction::Load(..), Instruction::Get { field, .. }, Instruction::Return(_)]
        | [Instruction::Get { field, .. }, Instruction::Return(_)] => Some(field),
        _ => None,
    }
}

/// `balance` for `getBalance`.
fn property(name: &str) -> String {
    let rest = ["get", "is"].into_iter().filter_map(|prefix| name.strip_prefix(prefix));
    let mut letters = rest.into_iter().find(|it| it.starts_with(char::is_uppercase)).unwrap_or(name).chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}
