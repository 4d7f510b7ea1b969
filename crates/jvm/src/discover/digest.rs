//! Hashes of the code that a method may run, to tell whether two versions of it can differ.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use pathcomb_jvm_class::{Access, Dispatch, Instruction, JavaType, Literal, Member, Signature};

use super::generics::{OBJECT, STRING, innermost};
use super::library::{Library, Memo, Method};

/// One method's own code, and the methods that it relies on, in a fixed order.
#[derive(Default)]
struct Summary {
    hash: u64,
    needs: Vec<Method>,
}

pub struct Digests<'l> {
    library: &'l Library,
    summaries: Memo<Member, Rc<Summary>>,
    jars: Memo<usize, u64>,
}

impl<'l> Digests<'l> {
    pub fn new(library: &'l Library) -> Digests<'l> {
        Digests { library, summaries: Memo::default(), jars: Memo::default() }
    }

    pub fn of(&self, method: &Method) -> u64 {
        let (mut hasher, mut seen, mut waiting) =
            (DefaultHasher::new(), BTreeSet::new(), vec![method.clone()]);
        while let Some(method) = waiting.pop() {
            if seen.insert(method.member.clone()) {
                let summary =
                    self.summaries.get(&method.member, Rc::default, || Rc::new(self.summary(&method)));
                summary.hash.hash(&mut hasher);
                waiting.extend(summary.needs.iter().cloned());
            }
        }
        hasher.finish()
    }

    /// The jar that a class is in, unless that is the file's own.
    fn foreign_jar(&self, class: &str) -> Option<usize> {
        let class_path = &self.library.class_path;
        let home = self.library.own.first().and_then(|own| class_path.origin(&own.name));
        class_path.origin(class).filter(|&origin| Some(origin) != home && !class_path.is_folder(origin))
    }

    fn summary(&self, method: &Method) -> Summary {
        let (library, mut hasher) = (self.library, DefaultHasher::new());
        if let Some(jar) = self.foreign_jar(&method.class.name) {
            let read = || {
                library
                    .class_path
                    .paths()
                    .nth(jar)
                    .and_then(|path| std::fs::read(path).ok())
                    .hash(&mut hasher);
                hasher.finish()
            };
            return Summary { hash: self.jars.get(&jar, || 0, read), needs: Vec::new() };
        }
        let (mut needs, mut handled) = (Vec::new(), vec![JavaType::class(&method.class.name)]);
        let parameters =
            Signature::parse(&method.member.descriptor).map(|it| it.parameters).unwrap_or_default();
        handled.extend(parameters.iter().cloned());
        let (mut named, mut is_called_back) = (vec![method.class.name.to_string()], false);
        let mut text = format!("{:?} {}", method.member, method.access.0 & !(Access::PUBLIC | Access::FINAL));
        for instruction in method.code.iter().flat_map(|code| &code.instructions) {
            text += &format!("{instruction:?}");
            match instruction {
                Instruction::Invoke(dispatch, callee, signature) => {
                    needs.extend(self.callees(*dispatch, callee));
                    is_called_back |= library.is_platform(&callee.class) && takes_objects(signature);
                }
                Instruction::Dynamic(site) => {
                    for constant in &site.constants {
                        if let Literal::Handle(handle) = constant {
                            needs.extend(
                                handle.dispatch.into_iter().flat_map(|it| self.callees(it, &handle.member)),
                            );
                        }
                    }
                    is_called_back |= takes_objects(&site.signature);
                }
                Instruction::Get { field, is_static, .. } => {
                    handled.extend(JavaType::parse(&field.descriptor));
                    if *is_static && &*field.name != "$assertionsDisabled" {
                        needs.extend(self.initialiser(&library.field(field).class));
                    }
                }
                Instruction::New(class) => {
                    // Without its number, a local class is known by its methods alone.
                    let is_local = library.class(class).is_some_and(|it| it.is_local);
                    needs.extend(if is_local { self.methods(class) } else { self.callbacks(class) });
                    named.push(class.to_string());
                }
                Instruction::Cast(class) | Instruction::InstanceOf(class) => {
                    handled.push(JavaType::class(class));
                    named.push(class.to_string());
                }
                _ => {}
            }
        }
        for handler in method.code.iter().flat_map(|code| &code.handlers) {
            text += &format!("{:?} {} {:?}", handler.covers, handler.target, handler.class);
        }
        for class in named.iter().flat_map(|name| library.lineage(name).to_vec()) {
            text += &format!("{:?}", class.name);
        }
        for class in
            handled.iter().filter_map(|ty| library.class_of(innermost(ty))).filter(|it| !it.is_platform)
        {
            needs.extend(class.is_enum().then(|| self.initialiser(&class.name)).flatten());
            needs.extend(is_called_back.then(|| self.callbacks(&class.name)).into_iter().flatten());
        }
        // No comparison in this file would show that an argument of another file's class is made in another way.
        for ty in
            parameters.iter().filter_map(|ty| innermost(ty).class_name()).filter(|it| !library.is_own(it))
        {
            needs.extend(self.methods(ty).into_iter().filter(|it| it.member.is_constructor()));
        }
        self.without_accidents(&text).hash(&mut hasher);
        Summary { hash: hasher.finish(), needs }
    }

    /// Leaves out the name of the file's class, and the numbers that the compiler gives to lambdas, accessors and local
    /// classes, which depend on the methods before them.
    fn without_accidents(&self, text: &str) -> String {
        let text = self.library.own.first().map_or(text.to_owned(), |own| text.replace(&*own.name, "\n"));
        let unnumbered = |name: &str| {
            let is_numbered =
                name.starts_with("lambda$") || name.starts_with("access$") || name.contains('\n');
            let pieces =
                name.split_inclusive('$').map(|it| it.trim_start_matches(|it: char| it.is_ascii_digit()));
            if is_numbered { pieces.collect() } else { name.to_owned() }
        };
        text.split_inclusive('"').map(unnumbered).collect()
    }

    fn initialiser(&self, class: &str) -> Option<Method> {
        self.library.method(&Member::new(class, "<clinit>", "()V")).filter(|it| !it.class.is_platform)
    }

    /// Those outside the JDK, inherited ones too, in an order that does not depend on that of the source.
    fn methods(&self, class: &str) -> Vec<Method> {
        let lineage = self.library.lineage(class);
        let mut methods: Vec<_> =
            lineage.iter().filter(|it| !it.is_platform).flat_map(Method::all_of).collect();
        methods.sort_by_cached_key(|it| (it.member.name.clone(), it.member.descriptor.clone()));
        methods
    }

    /// The methods of an instance that code which we do not read may call.
    fn callbacks(&self, class: &str) -> Vec<Method> {
        let lineage = self.library.lineage(class);
        let unread = lineage.iter().filter(|it| it.is_platform || self.foreign_jar(&it.name).is_some());
        let names: BTreeSet<_> = unread.flat_map(|it| &it.methods).map(|it| &it.member.name).collect();
        let is_callback = |it: &Method| !it.member.name.starts_with('<') && names.contains(&it.member.name);
        self.methods(class).into_iter().filter(is_callback).collect()
    }

    /// The method that a call names, and those of the project that override it.
    fn callees(&self, dispatch: Dispatch, callee: &Member) -> Vec<Method> {
        let library = self.library;
        let mut classes = BTreeSet::new();
        if let Some(class) = library.class(&callee.class).filter(|_| dispatch == Dispatch::Virtual) {
            let own = library.own.iter().filter(|it| library.is_subclass(&it.name, &class.name));
            classes.extend(own.map(|it| it.name.clone()));
            if &*class.name != OBJECT {
                classes.extend(library.subclasses(&class).iter().map(|it| it.name.clone()));
            }
        }
        let members =
            [callee.class.clone()].into_iter().chain(classes).map(|class| Member { class, ..callee.clone() });
        members.filter_map(|member| library.method(&member)).filter(|it| !it.class.is_platform).collect()
    }
}

fn takes_objects(signature: &Signature) -> bool {
    let is_object = |ty: &JavaType| ty.unboxed().is_none() && ty.class_name() != Some(STRING);
    signature.parameters.iter().map(innermost).any(is_object)
}
