//! The classes of the class path and of the JDK, as a test in one package sees them.

use std::cell::RefCell;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use pathcomb_jvm_class::{Access, ClassFile, ClassPath, Definition, JavaType, Member};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Image;
use super::class::{Class, package_of};
use super::generics::{self, OBJECT};
use super::subtypes::Index;

/// The classes whose methods give a driver its inputs. Every JVM of ours has them.
pub const INPUT_CLASSES: [&str; 2] = ["pathcomb/Symbolic", "org/sosy_lab/sv_benchmarks/Verifier"];

/// Answers that have been worked out once. Working one out may ask for others.
pub struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(RefCell::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    /// A question that leads back to itself gets `meanwhile`.
    pub fn get(&self, key: &K, meanwhile: impl FnOnce() -> V, work: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(key) {
            return known.clone();
        }
        self.0.borrow_mut().insert(key.clone(), meanwhile());
        let answer = work();
        self.0.borrow_mut().insert(key.clone(), answer.clone());
        answer
    }

    pub fn count(&self) -> usize {
        self.0.borrow().len()
    }
}

/// A method, with the class that declares it.
#[derive(Clone, Debug)]
pub struct Method {
    pub class: Rc<Class>,
    index: usize,
}

impl std::ops::Deref for Method {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &self.class.methods[self.index]
    }
}

impl Method {
    pub fn all_of(class: &Rc<Class>) -> impl Iterator<Item = Method> + use<> {
        let class = class.clone();
        (0..class.methods.len()).map(move |index| Method { class: class.clone(), index })
    }

    /// What the code calls, or makes a lambda of.
    pub fn callees(&self) -> impl Iterator<Item = &Member> {
        use pathcomb_jvm_class::{Instruction, Literal};
        self.code.iter().flat_map(|code| &code.instructions).filter_map(|instruction| match instruction {
            Instruction::Dynamic(site) => site.constants.iter().find_map(|constant| match constant {
                Literal::Handle(handle) if handle.dispatch.is_some() => Some(&handle.member),
                _ => None,
            }),
            _ => instruction.callee(),
        })
    }
}

pub struct Library {
    pub class_path: Arc<ClassPath>,
    image: Arc<Image>,
    /// That of the JDK.
    release: u16,
    /// The classes of the source file, the top-level one first.
    pub own: Vec<Rc<Class>>,
    /// The classes that those name.
    pub mentioned: FxHashSet<Arc<str>>,
    pub(super) index: Index,
    loaded: RefCell<FxHashMap<String, Result<Rc<Class>, String>>>,
    lineages: Memo<Arc<str>, Rc<[Rc<Class>]>>,
}

impl Library {
    pub fn new(
        class_path: Arc<ClassPath>,
        image: Arc<Image>,
        release: u16,
        own: &[Arc<ClassFile>],
    ) -> Library {
        let own: Vec<_> = own.iter().map(|file| Rc::new(Class::new(file.clone(), false))).collect();
        let loaded = own.iter().map(|class| (class.name.to_string(), Ok(class.clone()))).collect();
        let mentioned = own.iter().flat_map(|class| class.pool.classes().cloned()).collect();
        let (index, lineages) = Default::default();
        Library { class_path, image, release, own, mentioned, index, loaded: RefCell::new(loaded), lineages }
    }

    /// The error is a phrase that names the class or its file.
    fn load(&self, name: &str) -> Result<Rc<Class>, String> {
        if let Some(known) = self.loaded.borrow().get(name) {
            return known.clone();
        }
        let dotted = name.replace('/', ".");
        let found = match self.image.load(name) {
            Some(file) => Ok(Class::new(Arc::new(file), true)),
            None => match self.class_path.load(name) {
                Ok(Some(file)) => {
                    too_new(&file, self.release).map_or_else(|| Ok(Class::new(file, false)), Err)
                }
                Ok(None) => Err(format!("the class {dotted} is not on the class path")),
                Err(error) => Err(error.to_string()),
            },
        };
        self.loaded.borrow_mut().entry(name.to_owned()).or_insert(found.map(Rc::new)).clone()
    }

    pub fn class(&self, name: &str) -> Option<Rc<Class>> {
        self.load(name).ok()
    }

    pub fn class_of(&self, ty: &JavaType) -> Option<Rc<Class>> {
        self.class(ty.class_name()?)
    }

    pub fn is_platform(&self, name: &str) -> bool {
        self.image.has(name)
    }

    pub fn is_own(&self, name: &str) -> bool {
        self.own.iter().any(|class| &*class.name == name)
    }

    /// That of the tests.
    pub fn package(&self) -> &str {
        self.own.first().map_or("", |class| package_of(&class.name))
    }

    /// Why a JVM could not load the class, or an array of it.
    pub fn trouble(&self, ty: &JavaType) -> Option<String> {
        let name = generics::innermost(ty).class_name()?;
        if self.is_platform(name) || INPUT_CLASSES.iter().any(|ours| name.starts_with(ours)) {
            return None;
        }
        self.load(name).err().or_else(|| {
            let lineage = self.lineage(name);
            let mut supertypes = lineage.iter().flat_map(|it| it.superclass.iter().chain(&it.interfaces));
            supertypes.find_map(|name| self.load(name).err())
        })
    }

    /// The class, its superclasses, and then their interfaces, as far as they can be loaded.
    pub fn lineage(&self, name: &str) -> Rc<[Rc<Class>]> {
        self.lineages.get(&name.into(), Rc::default, || {
            let Some(class) = self.class(name) else { return Rc::default() };
            let mut all = vec![class.clone()];
            for parent in class.superclass.iter().chain(&class.interfaces) {
                for ancestor in self.lineage(parent).iter() {
                    if !all.iter().any(|known| known.name == ancestor.name) {
                        all.push(ancestor.clone());
                    }
                }
            }
            all[1..].sort_by_key(|ancestor| ancestor.is_interface());
            all.into()
        })
    }

    pub fn is_subclass(&self, name: &str, of: &str) -> bool {
        name == of || of == OBJECT || self.lineage(name).iter().any(|class| &*class.name == of)
    }

    /// The method that a call names, wherever it is declared.
    pub fn method(&self, member: &Member) -> Option<Method> {
        let is_it =
            |it: &Definition| it.member.name == member.name && it.member.descriptor == member.descriptor;
        self.lineage(&member.class).iter().find_map(|class| {
            Some(Method { index: class.methods.iter().position(is_it)?, class: class.clone() })
        })
    }

    /// The field that an instruction names, under the class that declares it.
    pub fn field(&self, member: &Member) -> Member {
        let lineage = self.lineage(&member.class);
        let mut fields = lineage.iter().flat_map(|class| &class.fields);
        fields.find(|field| field.member.name == member.name).map_or(member, |it| &it.member).clone()
    }

    /// Whether a test can write the type's name.
    pub fn can_name(&self, ty: &JavaType) -> bool {
        match ty {
            JavaType::Primitive(_) => true,
            JavaType::Array(component) => self.can_name(component),
            JavaType::Class(name, arguments) => {
                self.class(name).is_some_and(|class| self.can_see(&class))
                    && arguments.iter().all(|argument| self.can_name(argument))
            }
        }
    }

    pub fn can_see(&self, class: &Class) -> bool {
        let is_internal = class.is_platform
            && ["sun/", "com/sun/", "jdk/internal/"].iter().any(|prefix| class.name.starts_with(prefix));
        // Code in a package cannot name a class that is in none.
        let is_stranded = package_of(&class.name).is_empty() && !self.package().is_empty();
        !(class.is_local || class.access.has(Access::SYNTHETIC) || is_internal || is_stranded)
            && self.allows(class, class.modifiers)
            && class.outer.as_ref().is_none_or(|outer| self.class(outer).is_some_and(|it| self.can_see(&it)))
    }

    /// Whether a test can use the member, given a class or an instance that has it.
    pub fn can_use(&self, class: &Class, member: &Definition) -> bool {
        !member.is_synthetic() && &*member.member.name != "<clinit>" && self.allows(class, member.access)
    }

    fn allows(&self, class: &Class, access: Access) -> bool {
        access.has(Access::PUBLIC)
            || !access.has(Access::PRIVATE) && package_of(&class.name) == self.package()
    }
}

/// Why a JDK of this release cannot load the class.
pub fn too_new(class: &ClassFile, release: u16) -> Option<String> {
    let (file, needed) = (&class.file, class.release());
    (needed > release).then(|| {
        format!("{file} needs Java {needed}, but the JDK in use is {release}; name a newer one with --java")
    })
}
