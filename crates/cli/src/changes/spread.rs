//! From the definitions that were edited to all that use them.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::classes::{Classes, is_common};
use crate::paths::folder_of;
use crate::source::{Definition, Name, Reach, Syntax, outline};

pub struct File {
    path: PathBuf,
    pub syntax: Syntax,
    definitions: Vec<Definition>,
    is_touched: Vec<bool>,
    /// Those that the old version had, and this one has not.
    removed: Vec<Definition>,
    /// Those in its lines that import or include.
    imported: HashSet<String>,
}

impl File {
    pub fn new(path: &Path, syntax: Syntax, text: &str) -> File {
        let definitions = outline(text, syntax);
        let imported = match syntax {
            Syntax::Python => definitions.iter().flat_map(|it| it.imports.iter().cloned()).collect(),
            _ => text.lines().filter(|line| line.contains("include")).flat_map(file_names).collect(),
        };
        let is_touched = vec![false; definitions.len()];
        File { path: path.to_owned(), syntax, definitions, is_touched, removed: Vec::new(), imported }
    }

    /// None if only comments and layout differ.
    pub fn edited(path: &Path, syntax: Syntax, old: &str, new: &str) -> Option<File> {
        let (mut file, mut old) = (File::new(path, syntax, new), outline(old, syntax));
        let (before, after) = (digests(&old), digests(&file.definitions));
        file.is_touched =
            file.definitions.iter().map(|it| before.get(&it.digest) < after.get(&it.digest)).collect();
        old.retain(|it| before.get(&it.digest) > after.get(&it.digest));
        file.removed = old;
        (file.is_touched() || !file.removed.is_empty()).then_some(file)
    }

    pub fn is_touched(&self) -> bool {
        self.is_touched.contains(&true)
    }

    /// A line outside all definitions, as of generated code, shares the fate of its file.
    pub fn is_touched_at(&self, line: u32) -> bool {
        let here = self.definitions.iter().zip(&self.is_touched).filter(|(it, _)| it.lines.contains(&line));
        here.map(|(_, is_touched)| *is_touched).reduce(|a, b| a || b).unwrap_or_else(|| self.is_touched())
    }

    fn imports(&self, other: &File) -> bool {
        let is_package = other.path.ends_with("__init__.py");
        let module = if is_package { folder_of(&other.path) } else { &other.path };
        let [package, name] =
            [folder_of(module), module].map(|it| it.file_stem().unwrap_or_default().to_string_lossy());
        is_package && self.path.starts_with(module)
            || self.imported.contains(&*name)
            || self.imported.contains(&format!("{package}.{name}"))
    }

    fn names_one_of(&self, words: &HashSet<&str>) -> bool {
        self.definitions.iter().any(|it| words.iter().any(|word| it.uses.contains(*word)))
    }

    /// A header may come by way of any other.
    fn includes(&self, other: &File) -> bool {
        other.path.extension().is_some_and(|extension| extension != "c")
            || other.path.file_name().is_some_and(|name| self.imported.contains(&*name.to_string_lossy()))
    }
}

fn digests(definitions: &[Definition]) -> HashMap<u64, usize> {
    let mut counts = HashMap::new();
    definitions.iter().for_each(|definition| *counts.entry(definition.digest).or_default() += 1);
    counts
}

fn file_names(line: &str) -> impl Iterator<Item = String> {
    line.split(['"', '<', '>', '/']).skip(1).map(str::to_owned)
}

pub fn spread(files: &mut [&mut File]) {
    let touched = Walk::new(&files.iter().map(|file| &**file).collect::<Vec<_>>()).finish();
    touched.into_iter().for_each(|(file, index)| files[file].is_touched[index] = true);
}

/// The indices of a file and of a definition in it.
type Place = (usize, usize);

/// For how many more steps users are followed.
type Range = u8;
const ENDLESS: Range = Range::MAX;
/// One wrong guess in a central file would otherwise touch a whole project.
const AFTER_A_GUESS: Range = 2;

/// A name whose users are to be looked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Lead<'a> {
    file: usize,
    class: &'a str,
    name: &'a Name,
    range: Range,
}

struct Walk<'a> {
    files: &'a [&'a File],
    users: HashMap<(Syntax, &'a str), Vec<Place>>,
    classes: HashMap<Syntax, Classes<'a>>,
    touched: HashMap<Place, Range>,
    /// The files in which everything is touched.
    whole: HashSet<(usize, Range)>,
    waiting: Vec<Lead<'a>>,
}

impl<'a> Walk<'a> {
    fn new(files: &'a [&'a File]) -> Walk<'a> {
        let (users, classes, touched, whole, waiting) = Default::default();
        let mut walk = Walk { files, users, classes, touched, whole, waiting };
        for (at, file) in files.iter().enumerate() {
            for (index, definition) in file.definitions.iter().enumerate() {
                for word in &definition.uses {
                    walk.users.entry((file.syntax, word)).or_default().push((at, index));
                }
                walk.classes.entry(file.syntax).or_default().add(definition);
                if file.is_touched[index] {
                    walk.touch((at, index), ENDLESS);
                }
            }
            file.removed.iter().for_each(|definition| walk.follow(at, definition, ENDLESS));
        }
        walk
    }

    fn finish(mut self) -> Vec<Place> {
        let mut followed = HashSet::new();
        while let Some(lead) = self.waiting.pop() {
            if lead.range == 0 || !followed.insert(lead) {
                continue;
            }
            let (files, origin) = (self.files, self.files[lead.file]);
            for ((at, index), most) in self.users_of(lead) {
                let is_import = files[at].definitions[index].imports.contains(&lead.name.text);
                let step = Range::from(lead.range != ENDLESS && !is_import);
                self.touch((at, index), most.min(lead.range - step));
            }
            // `from origin import *` hands the name on.
            let heirs = self.users.get(&(origin.syntax, "*")).into_iter().flatten();
            let heirs =
                heirs.filter(|(at, _)| lead.name.reach == Reach::Importers && files[*at].imports(origin));
            self.waiting.extend(heirs.map(|&(file, _)| Lead { file, ..lead }));
        }
        self.touched.into_keys().collect()
    }

    /// Each with how far it may be followed.
    fn users_of(&self, Lead { file: home, class, name, .. }: Lead<'a>) -> Vec<(Place, Range)> {
        let (origin, word) = (self.files[home], &name.text);
        let (Some(users), Some(classes)) =
            (self.users.get(&(origin.syntax, word)), self.classes.get(&origin.syntax))
        else {
            return Vec::new();
        };
        let family = LazyCell::new(|| classes.family(class));
        let holders = LazyCell::new(|| classes.holders(class, word));
        let suppliers = LazyCell::new(|| classes.suppliers(&holders));
        let judge = |&(at, index): &Place| {
            let (file, user) = (self.files[at], &self.files[at].definitions[index]);
            let is_imported = || origin.syntax == Syntax::Python && file.imports(origin);
            let is_selected = user.members.contains(word);
            let is_own = user.own_members.iter().any(|(own, _)| own == word);
            let is_sure = match name.reach {
                Reach::File => at == home,
                Reach::Importers => {
                    at == home || (is_selected || user.imports.contains(word)) && is_imported()
                }
                Reach::Includers => at == home || file.includes(origin),
                Reach::Member => {
                    is_own && user.class.as_deref().is_some_and(|own| family.contains(own))
                        || is_selected && (at == home || is_imported() || file.names_one_of(&holders))
                }
                Reach::Everywhere => true,
            };
            // An object gets to code that never names its class, as an argument or a result.
            let is_possible = || {
                let is_supplied =
                    || user.uses.iter().any(|other| other != word && suppliers.contains(&**other));
                (is_selected || is_own) && classes.is_alone_with(class, word)
                    || is_selected && !is_common(word) && is_supplied()
            };
            let guess = || (name.reach == Reach::Member && is_possible()).then_some(AFTER_A_GUESS);
            Some(((at, index), if is_sure { ENDLESS } else { guess()? }))
        };
        users.iter().filter_map(judge).collect()
    }

    fn touch(&mut self, place: Place, range: Range) {
        if self.touched.get(&place) < Some(&range) {
            self.touched.insert(place, range);
            self.follow(place.0, &self.files[place.0].definitions[place.1], range);
        }
    }

    fn follow(&mut self, file: usize, definition: &'a Definition, range: Range) {
        let class = definition.class.as_deref().unwrap_or_default();
        self.waiting.extend(definition.names.iter().map(|name| Lead { file, class, name, range }));
        if definition.names.is_empty() && self.whole.insert((file, range)) {
            (0..self.files[file].definitions.len()).for_each(|index| self.touch((file, index), range));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The touched lines, once `1` has become `2` in the first file.
    fn touched(sources: &[(&str, &str)]) -> String {
        let file = |(index, &(name, text)): (usize, &(&str, &str))| {
            let (path, syntax) = (Path::new(name), Syntax::of(Path::new(name)).unwrap());
            let edited = File::edited(path, syntax, text, &text.replace('1', "2")).filter(|_| index == 0);
            edited.unwrap_or_else(|| File::new(path, syntax, text))
        };
        let mut files: Vec<File> = sources.iter().enumerate().map(file).collect();
        spread(&mut files.iter_mut().collect::<Vec<_>>());
        let lines = files.iter().flat_map(|file| {
            let touched =
                file.definitions.iter().zip(&file.is_touched).filter(|(_, is_touched)| **is_touched);
            touched
                .map(|(it, _)| format!("{}:{}", file.path.file_stem().unwrap().display(), it.lines.start()))
        });
        lines.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn python_follows_imports_but_not_namesakes() {
        let sources = [
            ("p/a.py", "K = 1\ndef f(): return K\ndef g(): pass"),
            ("p/__init__.py", "from .a import *"),
            ("b.py", "from p import g, f as h\ndef u(): h()\ndef v(): g()"),
            ("c.py", "import b\ndef w(): b.u()\ndef x(): b.v()"),
            ("d.py", "def f(): pass\ndef y(): f()"),
        ];
        assert_eq!(touched(&sources), "a:1 a:2 b:1 b:2 c:2");
    }

    #[test]
    fn a_method_is_used_after_a_dot_and_a_constructor_by_all_of_its_class() {
        let user = ("b.py", "def u(k): k.m()\ndef v(m): return m");
        assert_eq!(touched(&[("a.py", "class K:\n def m(s): 1\n def n(s): pass"), user]), "a:2 b:1");
        assert_eq!(
            touched(&[("a.py", "class K:\n def __init__(s): 1\n def m(s): pass"), user]),
            "a:2 a:3 b:1"
        );
    }

    #[test]
    fn a_method_with_namesakes_is_meant_only_where_its_class_is_within_reach() {
        let sources = [
            ("A.java", "class A implements I {\nint m() { return 1; }\n}"),
            ("I.java", "interface I {\nint m();\n}"),
            ("Z.java", "class Z {\nint m() { }\n}"),
            ("B.java", "class B {\nvoid u(I i) { i.m(); }\nA made() { }\n}"),
            ("C.java", "class C {\nvoid v(Z z) { z.m(); }\nvoid w() { b.made().m(); }\n}"),
        ];
        assert_eq!(touched(&sources), "A:2 B:2 C:3");
    }

    #[test]
    fn a_guess_is_followed_for_two_more_steps() {
        let chain = "def u(k): k.m()\ndef v(): u()\ndef w(): v()\ndef x(): w()";
        let class = ("a.py", "class K:\n def m(s): 1");
        assert_eq!(touched(&[class, ("b.py", chain)]), "a:2 b:1 b:2 b:3");
        assert_eq!(touched(&[class, ("b.py", &format!("{chain}\nimport a"))]), "a:2 b:1 b:2 b:3 b:4");
    }

    #[test]
    fn one_more_import_or_comment_touches_no_function() {
        let path = Path::new("a.py");
        let old = "from m import f\ndef u(): f()";
        let mut file = File::edited(path, Syntax::Python, old, "from m import (g, f)\ndef u(): f()").unwrap();
        spread(&mut [&mut file]);
        assert!(!file.is_touched_at(2));
        assert!(File::edited(path, Syntax::Python, old, &format!("# new\n{old}  # too")).is_none());
    }

    #[test]
    fn the_users_of_what_was_removed_are_touched() {
        let new = "def u(): f()\ndef v(): pass";
        let mut file =
            File::edited(Path::new("a.py"), Syntax::Python, &format!("def f(): pass\n{new}"), new).unwrap();
        spread(&mut [&mut file]);
        assert!(file.is_touched_at(1) && !file.is_touched_at(2));
    }

    #[test]
    fn c_follows_macros_and_keeps_statics_to_their_file() {
        let sources = [
            ("a.h", "#define N 1\nint f(void);"),
            ("b.c", "static int s(void) { return N; }\nint f(void) { return s(); }\nint g(void) { }"),
            ("c.c", "static int s(void) { }\nint u(void) { s(); }\nint v(void) { f(); }"),
        ];
        assert_eq!(touched(&sources), "a:1 b:1 b:2 c:3");
    }

    #[test]
    fn java_follows_calls_and_references() {
        let sources = [
            ("A.java", "class A {\nint m() { return 1; }\nint n() { return m(); }\nvoid o() { }\n}"),
            ("B.java", "class B {\nvoid u(A a) { a.n(); }\nvoid v() { f(A::m); }\nvoid w(int m) { m++; }\n}"),
        ];
        assert_eq!(touched(&sources), "A:2 A:3 B:2 B:3");
    }
}
