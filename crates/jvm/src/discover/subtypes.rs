//! Searches the class path for subclasses, a package at a time, reading no more of a class than its parents' names.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use pathcomb_jvm_class::{Access, Damage, Reader};

use super::class::{Class, package_of};
use super::library::{Library, Memo};

/// No further package is searched once this many are known.
const ENOUGH: usize = 12;
/// Nor once this many classes have been looked at.
const MAX_SEARCHED: usize = 3_000;

type Packages = BTreeMap<String, Vec<Arc<str>>>;

#[derive(Default)]
pub struct Index {
    /// For an entry of the class path.
    packages: Memo<usize, Rc<Packages>>,
    /// All the supertypes of a class.
    ancestors: Memo<Arc<str>, Rc<[Arc<str>]>>,
    subclasses: Memo<Arc<str>, Rc<[Rc<Class>]>>,
}

impl Library {
    /// Those that a test can name: first those that the source file names, then the nearest.
    pub fn subclasses(&self, class: &Class) -> Rc<[Rc<Class>]> {
        self.index.subclasses.get(&class.name, Rc::default, || {
            let mut names = Vec::new();
            if let Some(permitted) = class.permitted() {
                for child in permitted.iter().filter_map(|name| self.class(name)) {
                    names.push(child.name.clone());
                    names.extend(self.subclasses(&child).iter().map(|it| it.name.clone()));
                }
            } else if !class.access.has(Access::FINAL) {
                names = self.search(class);
            }
            let mut found: Vec<Rc<Class>> = Vec::new();
            for class in names.iter().filter_map(|name| self.class(name)).filter(|it| self.can_see(it)) {
                if !found.iter().any(|known| known.name == class.name) {
                    found.push(class);
                }
            }
            found.into()
        })
    }

    fn search(&self, class: &Class) -> Vec<Arc<str>> {
        let is_subclass = |name: &&Arc<str>| self.ancestor_names(name).contains(&class.name);
        let mut found: Vec<_> = self.mentioned.iter().filter(is_subclass).cloned().collect();
        found.sort_by_key(|name| (!self.is_own(name), name.clone()));
        let home = self.own.first().and_then(|own| self.class_path.origin(&own.name));
        let (count, origin) = (self.class_path.paths().count(), self.class_path.origin(&class.name));
        let origins =
            (0..count).filter(|&at| [home, origin].contains(&Some(at)) || self.class_path.is_folder(at));
        let listings: Vec<_> = origins.map(|origin| self.packages(origin)).collect();
        let mut packages: Vec<_> = listings.iter().flat_map(|listing| listing.iter()).collect();
        let near = [package_of(&class.name), self.package()];
        // Far away, a subclass of something that can be had without it is of no interest.
        if class.is_platform || !class.is_abstract() {
            packages.retain(|(package, _)| near.contains(&package.as_str()));
        }
        packages.sort_by_key(|(package, _)| near.map(|it| distance(it, package)).into_iter().min());
        let mut searched = 0;
        for (_, names) in packages {
            let nameable = names.iter().filter(|name| !is_numbered(name)).take(MAX_SEARCHED);
            found.extend(nameable.filter(is_subclass).cloned());
            searched += names.len();
            if found.len() >= 2 * ENOUGH || searched >= MAX_SEARCHED {
                break;
            }
        }
        found
    }

    /// The named classes in the package of a class, and in its entry of the class path.
    pub fn neighbours(&self, class: &str) -> Vec<Arc<str>> {
        let listing = self.class_path.origin(class).map(|origin| self.packages(origin)).unwrap_or_default();
        listing.get(package_of(class)).into_iter().flatten().filter(|it| !is_numbered(it)).cloned().collect()
    }

    fn packages(&self, origin: usize) -> Rc<Packages> {
        self.index.packages.get(&origin, Rc::default, || {
            let mut packages = Packages::new();
            for name in self.class_path.classes(origin) {
                packages.entry(package_of(&name).to_owned()).or_default().push(name.into());
            }
            Rc::new(packages)
        })
    }

    fn ancestor_names(&self, name: &Arc<str>) -> Rc<[Arc<str>]> {
        self.index.ancestors.get(name, Rc::default, || {
            let bytes = self.class_path.bytes(name).ok().flatten().filter(|_| !self.is_platform(name));
            let mut all = Vec::new();
            for parent in bytes.and_then(|(bytes, _)| parents(&bytes).ok()).unwrap_or_default() {
                if self.is_platform(&parent) {
                    all.extend(self.lineage(&parent).iter().map(|class| class.name.clone()));
                } else {
                    all.extend(self.ancestor_names(&parent).iter().cloned().chain([parent]));
                }
            }
            all.sort_unstable();
            all.dedup();
            all.into()
        })
    }
}

/// Compilers number anonymous and local classes.
fn is_numbered(class: &str) -> bool {
    class.split('$').skip(1).any(|part| part.starts_with(|first: char| first.is_ascii_digit()))
}

fn distance(package: &str, other: &str) -> (Reverse<usize>, usize) {
    let shared = package.split('/').zip(other.split('/')).take_while(|(one, other)| one == other).count();
    (Reverse(shared), other.split('/').count())
}

/// The superclass and the interfaces that a class file names.
fn parents(bytes: &[u8]) -> Result<Vec<Arc<str>>, Damage> {
    let reader = &mut Reader::new(bytes);
    reader.take(8)?;
    let count = usize::from(reader.u16()?);
    let mut entries: Vec<&[u8]> = vec![&[]];
    while entries.len() < count {
        let tag = reader.u8()?;
        let length = match tag {
            1 => reader.u16()?.into(),
            5 | 6 => 8,
            7 | 8 | 16 | 19 | 20 => 2,
            15 => 3,
            _ => 4,
        };
        entries.push(reader.take(length)?);
        entries.extend(matches!(tag, 5 | 6).then_some(&[][..]));
    }
    reader.take(4)?;
    let (superclass, interfaces) = (reader.u16()?, reader.list(Reader::u16)?);
    let name = |index: u16| {
        let text = Reader::new(entries.get(usize::from(index))?).u16().ok()?;
        Some(String::from_utf8_lossy(entries.get(usize::from(text))?).into())
    };
    Ok([superclass].into_iter().chain(interfaces).filter_map(name).collect())
}
