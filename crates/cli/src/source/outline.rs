//! Cuts a source file into its definitions, each with the names that it defines and those that it uses.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Range, RangeInclusive};

use super::Syntax;
use super::tokens::{Kind, Token, tokens};

/// A function, the head of a class, or any other statement outside functions.
#[derive(Debug)]
pub struct Definition {
    pub lines: RangeInclusive<u32>,
    /// What behaves otherwise when this does. With none, that may be anything in its file.
    pub names: Vec<Name>,
    /// The one that it stands in.
    pub class: Option<String>,
    /// Whether it is the head of one.
    pub is_class: bool,
    pub uses: BTreeSet<String>,
    /// Those of the uses that may be of a method or a field.
    pub members: BTreeSet<String>,
    /// Those of `self`, apart from the others, each with whether it is assigned.
    pub own_members: BTreeSet<(String, bool)>,
    /// The words of its Python imports, and each `a.b`, which reaches a module without one.
    pub imports: BTreeSet<String>,
    /// Of its code and its class. Comments and layout have no part in it.
    pub digest: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub text: String,
    pub reach: Reach,
}

/// Where a use of the same word may mean the definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    File,
    /// Also in the imports of its module, and after that module's name.
    Importers,
    /// Also in the files that include its file.
    Includers,
    /// As a method or a field of some object.
    Member,
    Everywhere,
}

const TYPE_WORDS: [&str; 4] = ["class", "interface", "enum", "record"];

pub fn outline(text: &str, syntax: Syntax) -> Vec<Definition> {
    let mut code = tokens(text, syntax);
    code.retain(|token| token.kind != Kind::Comment);
    let mut outliner = Outliner { code: &code, syntax, definitions: Vec::new() };
    if syntax == Syntax::Python {
        outliner.by_indentation()
    } else {
        outliner.by_braces()
    }
    outliner.definitions
}

struct Outliner<'a> {
    code: &'a [Token<'a>],
    syntax: Syntax,
    definitions: Vec<Definition>,
}

impl<'a> Outliner<'a> {
    fn text(&self, index: usize) -> &'a str {
        self.code.get(index).map_or("", |token| token.text)
    }

    /// The tokens of the range, each with the number of brackets that are open before it.
    fn depths(&self, range: Range<usize>) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        let code = self.code;
        range.scan(0_usize, move |depth, index| {
            let before = *depth;
            match code[index].text {
                "(" | "[" | "{" => *depth += 1,
                ")" | "]" | "}" => *depth = depth.saturating_sub(1),
                _ => {}
            }
            Some((index, before))
        })
    }

    fn words(&self, indices: impl Iterator<Item = usize>) -> Vec<usize> {
        indices.filter(|&index| self.code.get(index).is_some_and(|token| token.kind == Kind::Word)).collect()
    }

    /// `naming` are the tokens that it defines. What is no plain method shapes its whole class.
    fn add(&mut self, range: Range<usize>, naming: &[usize], class: Option<&str>, is_plain_method: bool) {
        let Some(last) = range.clone().last() else { return };
        let is_python = self.syntax == Syntax::Python;
        let mut hasher = DefaultHasher::new();
        class.hash(&mut hasher);
        let mut uses: BTreeSet<String> = class.map(str::to_owned).into_iter().collect();
        let (mut members, mut imports, mut is_import) = (BTreeSet::new(), BTreeSet::new(), false);
        let mut own_members = BTreeSet::new();
        for (index, depth) in self.depths(range.clone()) {
            let token = self.code[index];
            (token.text, token.indent.filter(|_| is_python && depth == 0)).hash(&mut hasher);
            if is_python && token.kind == Kind::Word {
                let starts_line = token.indent.is_some() && depth == 0;
                is_import = if starts_line { matches!(token.text, "from" | "import") } else { is_import };
                imports.extend(is_import.then(|| token.text.to_owned()));
                imports.extend(
                    (self.text(index + 1) == ".").then(|| format!("{}.{}", token.text, self.text(index + 2))),
                );
            }
            // Python's strings hold code: f-strings, annotations, names for `getattr`.
            let is_prose = token.text.starts_with("\"\"\"") && token.indent.is_some();
            let is_quoted_code = token.kind == Kind::Quoted && is_python && !is_prose;
            if is_quoted_code || token.kind == Kind::Word && naming.binary_search(&index).is_err() {
                let words = || words_of(token.text).map(str::to_owned);
                uses.extend(words());
                let is_selected =
                    index > 0 && (self.text(index - 1) == "." || !is_python && self.text(index - 1) == ":");
                if is_selected && class.is_some() && is_python && index > 1 && self.text(index - 2) == "self"
                {
                    let is_assigned =
                        matches!(self.text(index + 1), "=" | ":") && self.code[index - 2].indent.is_some();
                    own_members.insert((token.text.to_owned(), is_assigned));
                } else if is_quoted_code || is_selected || !is_python && self.text(index + 1) == "(" {
                    members.extend(words());
                }
            }
        }
        let outermost = match self.syntax {
            Syntax::Python => Reach::Importers,
            Syntax::Java if self.text(range.start) == "import" => Reach::File,
            Syntax::C if matches!(self.text(range.start), "static" | "#" | "typedef") => Reach::Includers,
            _ => Reach::Everywhere,
        };
        let name = |text: &str, reach| Name { text: text.to_owned(), reach };
        let own = naming
            .iter()
            .map(|&index| self.text(index))
            .filter(|text| class.is_none() || !text.starts_with("__"));
        let is_type =
            naming.first().is_some_and(|&index| index > 0 && TYPE_WORDS.contains(&self.text(index - 1)));
        let own =
            own.map(|text| name(text, if class.is_some() && !is_type { Reach::Member } else { outermost }));
        let names = own.chain(class.filter(|_| !is_plain_method).map(|text| name(text, outermost))).collect();
        let lines = self.code[range.start].line..=self.code[last].last_line;
        self.definitions.push(Definition {
            lines,
            names,
            class: class.map(str::to_owned),
            is_class: is_type && self.syntax != Syntax::C,
            uses,
            members,
            own_members,
            imports,
            digest: hasher.finish(),
        });
    }

    /// A definition for each name that it binds, so that one more name leaves the others as they were.
    fn add_import(&mut self, range: Range<usize>, keyword: usize) {
        let lines = self.code[range.start].line..=self.code[range.end - 1].last_line;
        let module: Vec<&str> = (range.start..keyword).map(|index| self.text(index)).collect();
        let items: Vec<&str> = (keyword + 1..range.end)
            .map(|index| self.text(index))
            .filter(|it| !matches!(*it, "(" | ")"))
            .collect();
        for item in items.split(|text| *text == ",").filter(|item| !item.is_empty()) {
            let bound = if item.contains(&"as") { item[item.len() - 1] } else { item[0] };
            let mut hasher = DefaultHasher::new();
            (&module, item).hash(&mut hasher);
            self.definitions.push(Definition {
                lines: lines.clone(),
                names: (bound != "*")
                    .then(|| Name { text: bound.to_owned(), reach: Reach::Importers })
                    .into_iter()
                    .collect(),
                uses: [item[0].to_owned()].into(),
                class: None,
                is_class: false,
                members: BTreeSet::new(),
                own_members: BTreeSet::new(),
                imports: module.iter().chain(item).map(|&word| word.to_owned()).collect(),
                digest: hasher.finish(),
            });
        }
    }

    fn by_indentation(&mut self) {
        let starts = self.depths(0..self.code.len()).filter(|&(_, depth)| depth == 0);
        let mut lines = starts.filter_map(|(index, _)| Some((index, self.code[index].indent?))).peekable();
        let mut classes: Vec<(usize, &str)> = Vec::new();
        while let Some((start, indent)) = lines.next() {
            let mut head = start;
            while self.text(head) == "@"
                && let Some((next, _)) = lines.next()
            {
                head = next;
            }
            head += usize::from(self.text(head) == "async");
            classes.truncate(classes.partition_point(|&(outer, _)| outer < indent));
            let class = classes.last().map(|&(_, name)| name);
            let end = lines.peek().map_or(self.code.len(), |&(next, _)| next);
            let is_script =
                self.text(head) == "if" && (head..end).any(|index| self.text(index) == "__name__");
            while (self.text(head) == "def" || is_script)
                && lines.next_if(|&(_, inner)| inner > indent).is_some()
            {}
            let range = start..lines.peek().map_or(self.code.len(), |&(next, _)| next);
            match self.text(head) {
                "def" => self.add(range, &[head + 1], class, !self.text(head + 1).starts_with("__")),
                "class" => {
                    self.add(range, &[head + 1], class, true);
                    classes.push((indent, self.text(head + 1)));
                }
                _ if is_script || range.len() == 1 && self.code[start].kind == Kind::Quoted => {}
                "from" | "import" if class.is_none() => {
                    let keyword = range.clone().find(|&index| self.text(index) == "import");
                    self.add_import(range, keyword.unwrap_or(start));
                }
                _ => self.add(range.clone(), &self.bound_by_statement(range), class, false),
            }
        }
    }

    fn bound_by_statement(&self, range: Range<usize>) -> Vec<usize> {
        // What starts with an attribute, such as `table.append(1)`, changes the object before the dot.
        if self.text(range.start + 1) == "." {
            return self.words([range.start].into_iter());
        }
        let is_block =
            ["if", "elif", "else", "for", "while", "try", "except", "finally", "with", "match", "case"]
                .contains(&self.text(range.start));
        let sign = self
            .depths(range.clone())
            .find(|&(index, depth)| depth == 0 && matches!(self.text(index), "=" | ":"));
        self.words(sign.filter(|_| !is_block).map(|(end, _)| range.start..end).unwrap_or_default())
    }

    fn by_braces(&mut self) {
        let mut classes: Vec<&str> = Vec::new();
        let mut start = 0;
        while start < self.code.len() {
            let class = classes.last().copied();
            start = match self.text(start) {
                "}" => {
                    classes.pop();
                    start + 1
                }
                ";" => start + 1,
                "#" => {
                    let end = (start + 1..self.code.len()).find(|&index| self.code[index].indent.is_some());
                    let end = end.unwrap_or(self.code.len());
                    let naming =
                        self.words((self.text(start + 1) == "define").then_some(start + 2).into_iter());
                    // One more header of the system's changes nothing that compiled without it.
                    if (self.text(start + 1), self.text(start + 2)) != ("include", "<") {
                        self.add(start..end, &naming, None, false);
                    }
                    end
                }
                _ => {
                    let (end, opened) = self.declaration(start, class);
                    classes.extend(opened);
                    end
                }
            };
        }
    }

    /// Adds the one that starts here. Gives its end, and the class if it is the head of one.
    fn declaration(&mut self, start: usize, class: Option<&str>) -> (usize, Option<&'a str>) {
        let (mut naming, mut has_parameters, mut has_value, mut is_enum) = (Vec::new(), false, false, false);
        let (mut opened, mut is_function, mut end) = (None, false, self.code.len());
        for (index, depth) in self.depths(start..self.code.len()) {
            let (previous, next) =
                (if index > start { self.text(index - 1) } else { "" }, self.text(index + 1));
            let ends_at = match (self.text(index), depth) {
                // A brace that was opened on both sides of an `#else` must not swallow the file.
                ("}", _) if is_function && self.syntax == Syntax::C && self.code[index].indent == Some(0) => {
                    Some(index + 1)
                }
                ("}", 1) if is_function => Some(index + 1),
                ("}", 0) => Some(index),
                (";", 0) => Some(index + 1),
                ("{", 0) if opened.is_some() => Some(index + 1),
                ("{", 0) if self.code[index - usize::from(index > 0)].text == "\"C\"" => Some(index + 1),
                ("{", 0) => {
                    let is_block = self.syntax == Syntax::Java || has_parameters && previous == ")";
                    is_function = is_block && !has_value;
                    None
                }
                ("=", 0) => {
                    has_value = true;
                    None
                }
                ("class" | "interface" | "enum" | "record", 0)
                    if self.syntax == Syntax::Java
                        && !has_value
                        && !has_parameters
                        && !self.words([index + 1].into_iter()).is_empty() =>
                {
                    opened = Some(index + 1);
                    None
                }
                (word @ ("enum" | "struct" | "union" | "static"), _) => {
                    is_enum |= word == "enum" && !is_function;
                    None
                }
                (word, _) if self.code[index].kind == Kind::Word && !is_function => {
                    let is_called = depth == 0
                        && next == "("
                        && self.text(index + 2) != "*"
                        && previous != "@"
                        && !word.starts_with("__")
                        && !has_value;
                    has_parameters |= is_called;
                    let is_declared = depth == 0
                        && matches!(next, ";" | "," | "=" | "[" | "{")
                        && (!has_value || previous == ",");
                    let is_member = depth == 1 && is_enum && matches!(previous, "{" | ",");
                    let is_pointer = depth == 1 && previous == "*" && next == ")" && !has_value;
                    if is_called
                        || is_declared && !(has_parameters && self.syntax == Syntax::Java)
                        || is_member
                        || is_pointer
                    {
                        naming.push(index);
                    }
                    None
                }
                _ => None,
            };
            if let Some(found) = ends_at {
                end = found;
                break;
            }
        }
        // These call no name.
        let is_implicit = |&index: &usize| {
            ["equals", "hashCode", "toString", "compareTo", "iterator", "close"].contains(&self.text(index))
        };
        let is_plain = opened.is_some() || has_parameters && !has_value && !naming.iter().any(is_implicit);
        self.add(start..end, &opened.map_or(naming, |name| vec![name]), class, is_plain);
        (end, opened.map(|name| self.text(name)))
    }
}

pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|unit: char| !unit.is_alphanumeric() && !matches!(unit, '_' | '$'))
        .filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sketch(text: &str, syntax: Syntax) -> String {
        let describe = |it: &Definition| {
            let names: Vec<&str> = it.names.iter().map(|name| &*name.text).collect();
            format!("{}-{} {}", it.lines.start(), it.lines.end(), names.join(" "))
        };
        outline(text, syntax).iter().map(describe).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn python_is_cut_by_indentation() {
        let text = "'doc'\nfrom a import b as c, d\nX: int = (1,\n2)\n@cache\nasync def f():\n  def g(): pass\n  x = 1\n\
                    class K(B):\n  n = 1\n  def __eq__(s): pass\n  def m(s):\n    pass\nsetup()\nif __name__ == '':\n  f()\n";
        assert_eq!(
            sketch(text, Syntax::Python),
            "2-2 c|2-2 d|3-4 X|5-8 f|9-9 K|10-10 n K|11-11 K|12-13 m|14-14 "
        );
    }

    #[test]
    fn c_is_cut_by_braces() {
        let text = "#include <a.h>\n#define M(x) \\\n x\ntypedef struct s { int a; } t;\nenum { A = 1, B };\n\
                    static int v[2] = { 1, 2 }, w;\nint (*hook)(int);\nstruct s *f(void)\n{\n if (a) { }\n}\nint g(int);";
        assert_eq!(sketch(text, Syntax::C), "2-3 M|4-4 s t|5-5 A B|6-6 v w|7-7 hook|8-11 f|12-12 g");
    }

    #[test]
    fn java_is_cut_into_members() {
        let text = "import a.B;\n@X(1) class K<T> extends B {\n int n = f(1);\n K() { }\n @Y(2) int m() throws E {\n }\n\
                    static { }\n record R(int a) { }\n enum E { P, Q }\n void z() { }\n}";
        assert_eq!(
            sketch(text, Syntax::Java),
            "1-1 B|2-2 K|3-3 n K|4-4 K|5-6 m|7-7 K|8-8 R|9-9 E|9-9 P E|10-10 z"
        );
    }

    /// A file may be saved in the middle of an edit.
    #[test]
    fn any_text_has_an_outline() {
        let pieces: Vec<&str> = "def class import from self enum static if __name__ a é 1 ( ) { } [ ] ; : , . = * @ # \\ \n \n\t ' \" \"\"\" /* //"
            .split(' ')
            .collect();
        for seed in 0..3000 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let text: String = (0..rng.usize(..24))
                .flat_map(|_| [pieces[rng.usize(..pieces.len())], [" ", ""][rng.usize(..2)]])
                .collect();
            for found in
                [Syntax::Python, Syntax::Java, Syntax::C].into_iter().flat_map(|it| outline(&text, it))
            {
                assert!(!found.lines.is_empty(), "{text:?}");
            }
        }
    }

    #[test]
    fn only_code_has_a_part_in_the_digest() {
        let digest = |text| outline(text, Syntax::Python)[0].digest;
        let plain = digest("def f():\n if a:\n  b\n  c(1)");
        assert_eq!(plain, digest("\n# x\ndef f( ):\n if a: # y\n  b\n\n  c(\n 1)"));
        assert_ne!(plain, digest("def f():\n if a:\n  b\n c(1)"));
    }
}
