//! The keys of the configuration.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use pathcomb_explore::Bounds;
use pathcomb_rules::suggestion;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::item::{Item, Parsed, Problem};
use super::{Config, Exclusion, Hint};
use crate::arguments::{identifier, seconds, share};
use crate::languages::TypeHint;
use crate::paths;

const KEYS: [&str; 29] = [
    "targets",
    "exclude",
    "out",
    "rules",
    "baseline",
    "store",
    "expected-exceptions",
    "bounds",
    "types",
    "time",
    "runs",
    "seed",
    "jobs",
    "max-findings",
    "coverage",
    "strategy",
    "prune",
    "python",
    "clang",
    "java",
    "classpath",
    "c-flags",
    "java-flags",
    "checks",
    "input-functions",
    "failing-allocations",
    "arrays",
    "invariants",
    "initialisers",
];
const BOUNDS: [&str; 4] = ["integers", "text-length", "items", "calls"];

/// Flags of clang and javac that a path follows. The first two may have it joined to them.
const PATH_FLAGS: [&str; 11] = [
    "-I",
    "-L",
    "-iquote",
    "-isystem",
    "-idirafter",
    "-isysroot",
    "-include",
    "-imacros",
    "-sourcepath",
    "-processorpath",
    "--module-path",
];

pub struct Reader<'a> {
    /// As messages name it.
    pub file: &'a Path,
    /// The real folder that its paths start from.
    pub folder: &'a Path,
    pub text: &'a str,
}

impl Reader<'_> {
    /// None for a pyproject.toml that says nothing of pathcomb.
    pub fn read(&self) -> Result<Option<Config>, String> {
        self.document().map_err(|Problem(offset, cause)| format!("{}: {cause}", self.place(offset)))
    }

    fn document(&self) -> Parsed<Option<Config>> {
        let is_shared = self.file.ends_with(super::PYPROJECT);
        let table = match DeTable::parse(self.text) {
            Ok(table) => table,
            Err(_) if is_shared && !self.text.contains("tool.pathcomb") => return Ok(None),
            Err(error) => {
                let offset = error.span().map_or(0, |span| span.start);
                return Err(Problem(offset, format!("{}{}", error.message(), self.look_alike(offset))));
            }
        };
        let document = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        let document = Item::document(&document);
        let section = document.get("tool").and_then(|tool| tool.get("pathcomb"));
        if is_shared && section.is_none() {
            return Ok(None);
        }
        let mut config = Config { folder: self.folder.to_owned(), ..Config::default() };
        if !is_shared {
            let mut own =
                document.entries().into_iter().flatten().filter(|it| section.is_none() || it.key != "tool");
            own.try_for_each(|entry| self.set(&mut config, &entry))?;
        }
        if let Some(section) = section {
            let entries =
                section.entries().map_or_else(|| section.must_be("a table: write [tool.pathcomb]"), Ok)?;
            entries.iter().try_for_each(|entry| self.set(&mut config, entry))?;
        }
        Ok(Some(config))
    }

    fn set(&self, config: &mut Config, item: &Item<'_>) -> Parsed<()> {
        let path = |item: &Item<'_>| Ok(self.path(item.text()?));
        let name = |item: &Item<'_>| identifier(item.text()?).or_else(|advice| item.problem(advice));
        match item.key {
            "targets" => {
                config.targets = item.list(|it| Ok((self.target(it.text()?), self.place(it.offset()))))?
            }
            "exclude" => {
                config.exclusions = item.list(|it| {
                    Exclusion::new(it.text()?, self.place(it.offset())).or_else(|cause| it.problem(cause))
                })?;
            }
            "out" => config.out = Some(path(item)?),
            "rules" => config.rules = item.list(path)?,
            "baseline" => config.baseline = Some(path(item)?),
            "store" => config.has_no_store = !item.flag()?,
            "expected-exceptions" => config.expected_exceptions = item.list(exception)?,
            "bounds" => config.bounds = bounds(item)?,
            "types" => self.hints("", item, &mut config.hints)?,
            "time" => config.time = Some(item.number(seconds)?),
            "runs" => config.runs = item.whole::<NonZeroUsize>(1)?.try_into().ok(),
            "seed" => config.seed = Some(item.whole(0)?),
            "jobs" => config.jobs = Some(item.whole(1)?),
            "max-findings" => config.max_findings = Some(item.whole(1)?),
            "coverage" => config.coverage = Some(item.number(share)?),
            "strategy" => config.strategy = Some(item.choice()?),
            "prune" => config.prune = Some(item.choice()?),
            "python" => config.python = Some(self.program(item.text()?)),
            "clang" => config.clang = Some(self.program(item.text()?)),
            "java" => config.java = Some(self.folder.join(item.text()?)),
            "classpath" => {
                let entries = item.list(|it| Ok(it.text()?.split(':').map(|entry| self.path(entry))))?;
                let joined = std::env::join_paths(entries.into_iter().flatten());
                config.classpath =
                    Some(joined.or_else(|_| {
                        item.problem("a class path cannot hold a folder with `:` in its name")
                    })?);
            }
            "c-flags" => config.flags.push(("C", self.flags(item)?)),
            "java-flags" => config.flags.push(("Java", self.flags(item)?)),
            "checks" => config.checks = item.list(Item::choice)?,
            "input-functions" => config.input_functions = item.list(name)?,
            "failing-allocations" => config.has_no_failing_allocations = !item.flag()?,
            "arrays" => config.arrays = Some(item.choice()?),
            "invariants" => config.invariants = item.list(name)?,
            "initialisers" | "initializers" => config.initialisers = item.list(name)?,
            key if BOUNDS.contains(&key) => return item.unknown("; it belongs in the table `bounds`"),
            key => return item.unknown(&suggestion(key, KEYS)),
        }
        Ok(())
    }

    /// A dotted name may be one key in quotes, or tables within tables.
    fn hints(&self, function: &str, table: &Item<'_>, hints: &mut Vec<Hint>) -> Parsed<()> {
        const FORM: &str =
            "a table of functions and their parameters, such as total = { prices = \"list[int]\" }";
        for entry in table.entries().map_or_else(|| table.must_be(FORM), Ok)? {
            if entry.entries().is_some() {
                self.hints(format!("{function}.{}", entry.key).trim_start_matches('.'), &entry, hints)?;
                continue;
            }
            let name = format!("{function}.{}", entry.key);
            let Some((function, parameter)) = name.trim_start_matches('.').rsplit_once('.') else {
                let key = entry.key;
                return entry.problem(format!(
                    "name the function too, as in total = {{ {key} = … }}, or \"*\" for all"
                ));
            };
            let (function, parameter, ty) =
                (function.to_owned(), parameter.to_owned(), entry.text()?.to_owned());
            hints.push(Hint {
                hint: TypeHint { function, parameter, ty },
                place: self.place(entry.key_offset),
            });
        }
        Ok(())
    }

    fn flags(&self, item: &Item<'_>) -> Parsed<Vec<OsString>> {
        let words = match item.as_text() {
            Some(line) => shlex::split(line).map_or_else(|| item.problem("a quote is not closed"), Ok)?,
            None => item.list(|word| Ok(word.text()?.to_owned()))?,
        };
        let anchored = |(index, word): (usize, &String)| {
            let previous = index.checked_sub(1).map_or("", |index| &words[index]);
            let is_file = !word.starts_with('-') && self.folder.join(word).is_file();
            let lead = if is_file || PATH_FLAGS.contains(&previous) {
                Some("")
            } else {
                ["-I", "-L", "@"].into_iter().find(|&lead| word.starts_with(lead) && word != lead)
            };
            let Some(lead) = lead else { return word.into() };
            let mut flag = OsString::from(lead);
            flag.push(self.path(&word[lead.len()..]));
            flag
        };
        Ok(words.iter().enumerate().map(anchored).collect())
    }

    fn path(&self, text: &str) -> PathBuf {
        if Path::new(text).is_absolute() { text.into() } else { paths::from_here(&self.folder.join(text)) }
    }

    /// A bare name is looked up on `PATH`, unless it is a folder.
    fn program(&self, text: &str) -> PathBuf {
        let path = self.folder.join(text);
        if text.contains('/') || path.is_dir() { path } else { text.into() }
    }

    /// What is no path is the name of a module or a class.
    fn target(&self, text: &str) -> String {
        let (place, selection) = text.split_at(text.rfind("::").unwrap_or(text.len()));
        let is_path = place.contains('/') || self.folder.join(place).exists();
        if is_path { format!("{}{selection}", self.path(place).display()) } else { text.to_owned() }
    }

    /// Names a character in the line that only looks like one of TOML's, as in text pasted from a page.
    fn look_alike(&self, offset: usize) -> &'static str {
        let number = self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        match self.text.lines().nth(number).unwrap_or_default() {
            line if line.contains('\u{a0}') => "; the line has a no-break space, so type its spaces again",
            line if line.contains(['“', '”', '‘', '’']) => {
                "; the line has curly quotes, so type its quotes again"
            }
            _ => "",
        }
    }

    fn place(&self, offset: usize) -> String {
        let before = String::from_utf8_lossy(&self.text.as_bytes()[..offset.min(self.text.len())]);
        let column = 1 + before.chars().rev().take_while(|&unit| unit != '\n').count();
        format!("{}:{}:{column}", self.file.display(), 1 + before.matches('\n').count())
    }
}

fn exception(item: &Item<'_>) -> Parsed<String> {
    let name = item.text()?;
    if name.split('.').all(|part| identifier(part).is_ok()) {
        return Ok(name.to_owned());
    }
    item.problem("give the name of one exception, such as ValueError or java.io.IOException")
}

fn bounds(table: &Item<'_>) -> Parsed<Bounds> {
    let mut bounds = Bounds::default();
    for item in table.entries().map_or_else(|| table.must_be("a table, such as { items = 8 }"), Ok)? {
        match item.key {
            "integers" => {
                let ends: Vec<_> = item.elements().iter().flatten().map(Item::as_integer).collect();
                bounds.integers = match ends[..] {
                    [Some(least), Some(greatest)] if least <= greatest => Some((least, greatest)),
                    _ => return item.must_be("the least and the greatest integer, such as [-1000, 1000]"),
                };
            }
            "text-length" => bounds.text_length = Some(item.whole(0)?),
            "items" => bounds.items = Some(item.whole(0)?),
            "calls" => bounds.calls = Some(item.whole(1)?),
            key if KEYS.contains(&key) => {
                return item.unknown(" in `bounds`; move it above that table's heading");
            }
            key => return item.unknown(&suggestion(key, BOUNDS)),
        }
    }
    Ok(bounds)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: &str, text: &str) -> Result<Option<Config>, String> {
        Reader { file: Path::new(file), folder: Path::new("/project"), text }.read()
    }

    #[test]
    fn a_mistake_is_shown_with_its_place_and_a_way_out() {
        let mistakes = [
            ("time = 5\r\nexlude = []", "2:1: unknown key `exlude`; did you mean `exclude`?"),
            ("max_findings = 1", "1:1: unknown key `max_findings`; did you mean `max-findings`?"),
            ("[bounds]\n item = 3", "2:2: unknown key `item`; did you mean `items`?"),
            ("[bounds]\ntime = 3", "2:1: unknown key `time` in `bounds`; move it above that table's heading"),
            ("strategy = 'randon'", "1:12: `strategy` cannot be `randon`; did you mean `random`?"),
            ("time = '5'", "1:8: `time` must be a number, without quotes"),
            ("time = nan", "1:8: for `time`, give a positive number of seconds, such as 30"),
            ("runs = 0", "1:8: `runs` must be a whole number, 1 or more"),
            ("targets = ['é', 3]", "1:17: `targets` must be a list of strings, such as [\"a\", \"b\"]"),
            ("bounds.integers = [2, 1]", "1:19: `integers` must be the least and the greatest"),
            ("exclude = ['a[']", "1:12: `a[` is no pattern"),
            ("types.x = 'int'", "1:11: name the function too"),
            ("time = ", "1:8: "),
        ];
        for (text, advice) in [("runs =\u{a0}4", "no-break space"), ("\nout = “a”", "curly quotes")] {
            assert!(read("pathcomb.toml", text).is_err_and(|error| error.contains(advice)));
        }
        for (text, expected) in mistakes {
            let error = read("pathcomb.toml", text).err().unwrap_or_default();
            assert!(error.starts_with(&format!("pathcomb.toml:{expected}")), "{text}: {error}");
        }
    }

    #[test]
    fn every_key_that_is_suggested_is_known() {
        for key in KEYS {
            let error = read("pathcomb.toml", &format!("{key} = 1979-05-27")).err().unwrap();
            assert!(error.contains(&format!("`{key}` must be")), "{error}");
        }
    }

    #[test]
    fn only_our_table_of_a_pyproject_counts() {
        for text in ["[tool.ruff]\nline-length = 1", "[broken"] {
            assert!(read("pyproject.toml", text).unwrap().is_none());
        }
        let config = read("pyproject.toml", "seed = 1\n[tool.pathcomb]\nseed = 0x10").unwrap().unwrap();
        assert_eq!(config.seed, Some(16));
    }

    #[test]
    fn a_dotted_name_needs_no_quotes() {
        for hint in ["'a.B.f' = { x = 'int' }", "a.B.f.x = 'int'", "'a.B.f.x' = 'int'"] {
            let config = read("pathcomb.toml", &format!("[types]\n{hint}")).unwrap().unwrap();
            let TypeHint { function, parameter, ty } = &config.hints[0].hint;
            assert_eq!([function, parameter, ty], ["a.B.f", "x", "int"]);
        }
    }

    #[test]
    fn paths_in_flags_start_from_the_file() {
        let config = read("pathcomb.toml", "c-flags = '-Iinc -I \"a b\" -DX=y -L/lib -lm'").unwrap().unwrap();
        assert_eq!(config.flags[0].1, ["-I/project/inc", "-I", "/project/a b", "-DX=y", "-L/lib", "-lm"]);
    }
}
