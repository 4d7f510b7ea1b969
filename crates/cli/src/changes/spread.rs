//! From the definitions that were edited to all that use them. Where a name is ambiguous, it is taken to be meant.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::paths::folder_of;
use crate::source::{Definition, Name, Reach, Syntax, outline, words_of};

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
            // An import may stand anywhere, and `a.b.f()` reaches a module without one.
            Syntax::Python => words_of(text).map(str::to_owned).collect(),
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
        is_package && self.path.starts_with(module)
            || module.file_stem().is_some_and(|name| self.imported.contains(&*name.to_string_lossy()))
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
    let touched = reached(&files.iter().map(|file| &**file).collect::<Vec<_>>());
    touched.into_iter().for_each(|(file, index)| files[file].is_touched[index] = true);
}

/// The indices of a file and of a definition in it.
type Place = (usize, usize);

fn reached(files: &[&File]) -> HashSet<Place> {
    let mut users: HashMap<(Syntax, &str), Vec<Place>> = HashMap::new();
    let mut walk = Walk { files, touched: HashSet::new(), whole: HashSet::new(), waiting: Vec::new() };
    for (at, file) in files.iter().enumerate() {
        for (index, definition) in file.definitions.iter().enumerate() {
            definition
                .uses
                .iter()
                .for_each(|word| users.entry((file.syntax, word)).or_default().push((at, index)));
            if file.is_touched[index] {
                walk.touch((at, index));
            }
        }
        file.removed.iter().for_each(|definition| walk.follow(at, definition));
    }
    let mut followed = HashSet::new();
    while let Some((home, name)) = walk.waiting.pop() {
        let origin = files[home];
        let is_global = matches!(name.reach, Reach::Member | Reach::Everywhere);
        if !followed.insert((origin.syntax, (!is_global).then_some(home), name)) {
            continue;
        }
        let users_of = |word| users.get(&(origin.syntax, word)).into_iter().flatten().copied();
        for (at, index) in users_of(&*name.text) {
            let is_meant = match name.reach {
                Reach::File => at == home,
                Reach::Importers => at == home || files[at].imports(origin),
                Reach::Includers => at == home || files[at].includes(origin),
                Reach::Member => files[at].definitions[index].members.contains(&name.text),
                Reach::Everywhere => true,
            };
            if is_meant {
                walk.touch((at, index));
            }
        }
        // `from origin import *` hands the name on.
        let heirs =
            users_of("*").filter(|&(at, _)| name.reach == Reach::Importers && files[at].imports(origin));
        walk.waiting.extend(heirs.map(|(at, _)| (at, name)));
    }
    walk.touched
}

struct Walk<'a> {
    files: &'a [&'a File],
    touched: HashSet<Place>,
    /// The files in which everything is touched.
    whole: HashSet<usize>,
    /// Names whose users are yet to be looked for, each with its file.
    waiting: Vec<(usize, &'a Name)>,
}

impl<'a> Walk<'a> {
    fn touch(&mut self, place: Place) {
        if self.touched.insert(place) {
            self.follow(place.0, &self.files[place.0].definitions[place.1]);
        }
    }

    fn follow(&mut self, file: usize, definition: &'a Definition) {
        self.waiting.extend(definition.names.iter().map(|name| (file, name)));
        if definition.names.is_empty() && self.whole.insert(file) {
            (0..self.files[file].definitions.len()).for_each(|index| self.touch((file, index)));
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
