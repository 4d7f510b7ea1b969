//! Puts a file together: the user's code, and just the headers and helpers that the text needs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use pathcomb_c_code::Code;

use super::words::{Vocabulary, parts};
use super::{Amendments, Prelude};
use crate::rules::Watching;

const SUPPORT: [&str; 2] = [include_str!("support.c"), include_str!("watching.c")];

/// Each header, with the names that our text takes from it.
const HEADERS: [(&str, &str); 17] = [
    ("elf.h", "Elf64_Ehdr"),
    ("errno.h", "errno"),
    ("fcntl.h", "O_CREAT"),
    ("limits.h", "SHRT_MIN SHRT_MAX USHRT_MAX INT_MIN INT_MAX UINT_MAX LONG_MIN LONG_MAX ULONG_MAX"),
    ("math.h", "NAN INFINITY"),
    ("stdarg.h", "va_list"),
    ("stddef.h", "NULL size_t wchar_t"),
    ("stdio.h", "FILE stderr fflush printf vprintf vsprintf vsnprintf fclose"),
    ("stdlib.h", "malloc calloc free exit abort getenv atoi"),
    ("string.h", "memcpy memset memcmp strcmp strlen strchr"),
    ("sys/mman.h", "mprotect PROT_READ"),
    ("sys/stat.h", "stat"),
    ("sys/syscall.h", "SYS_write SYS_openat SYS_pread64"),
    ("sys/wait.h", "waitpid"),
    ("time.h", "time_t"),
    ("unistd.h", "_exit dup2 fork sysconf"),
    ("wchar.h", "vwprintf vfwprintf vswprintf"),
];

/// How calls of a library function reach a wrapper that needs the real one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interception {
    /// It needs no flags, but reaches only the files that are included.
    Macros,
    Linker,
}

pub struct Document<'a> {
    pub code: &'a Code,
    pub vocabulary: &'a Vocabulary,
    pub interception: Interception,
    /// Those that the user has said return an input.
    pub input_functions: &'a [String],
    pub watching: Option<&'a Watching>,
    /// What follows the user's code.
    pub preamble: &'static str,
    helpers: BTreeMap<String, String>,
    /// The helpers that are there without being mentioned.
    required: BTreeSet<String>,
    /// The library functions that have a wrapper.
    wrapped: BTreeSet<String>,
}

pub struct Rendered {
    pub text: String,
    /// How many lines come before the body.
    pub body_start: usize,
    pub link_flags: Vec<String>,
}

impl<'a> Document<'a> {
    pub fn new(code: &'a Code, vocabulary: &'a Vocabulary, interception: Interception) -> Document<'a> {
        let helper = |part: &str| {
            part.split_once(" */\n").map(|(name, text)| (name.to_owned(), text.trim().to_owned()))
        };
        let helpers =
            SUPPORT.iter().flat_map(|text| text.split("\n/*: ").skip(1)).filter_map(helper).collect();
        let (required, wrapped) = Default::default();
        Document {
            code,
            vocabulary,
            interception,
            input_functions: &[],
            watching: None,
            preamble: "",
            helpers,
            required,
            wrapped,
        }
    }

    /// Adds a helper. Gives how to mention it.
    pub fn define(&mut self, name: &str, text: String) -> String {
        self.helpers.insert(name.to_owned(), text);
        format!("${name}")
    }

    /// Adds one under the first name that no other text has. The text calls it `$NAME`.
    pub fn define_variant(&mut self, name: &str, text: &str) -> String {
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
        let text_for = |name: &str| text.replace("$NAME", &format!("${name}"));
        let name = names.find(|name| self.helpers.get(name).is_none_or(|known| *known == text_for(name)));
        let name = name.unwrap_or_default();
        self.define(&name, text_for(&name))
    }

    pub fn wraps(&self, name: &str) -> bool {
        self.wrapped.contains(name)
    }

    pub fn has_stub(&self, name: &str) -> bool {
        self.helpers.contains_key(&format!("stub_{name}"))
    }

    /// Has the linker send a function's calls to a wrapper. Says whether the caller has to define that.
    pub fn claim(&mut self, name: &str) -> bool {
        self.wrapped.insert(name.to_owned())
    }

    pub fn require(&mut self, name: &str) {
        self.required.insert(name.trim_start_matches('$').to_owned());
    }

    /// Sends the user's calls of a library function to a wrapper, whose body calls `REAL`.
    pub fn wrap(&mut self, name: &str, result: &str, parameters: &str, body: &str) {
        let (wrapper, real, label) = match self.interception {
            Interception::Macros => {
                (format!("$stub_{name}"), format!("real_{name}"), format!(" __asm__(\"{name}\")"))
            }
            Interception::Linker => (format!("__wrap_{name}"), format!("__real_{name}"), String::new()),
        };
        let (real, lead) = (self.vocabulary.free(&real), if result.ends_with('*') { "" } else { " " });
        let declaration =
            body.contains("REAL").then(|| format!("{result}{lead}{real}({parameters}){label};\n"));
        let body: String = body.replace("REAL", &real).lines().map(|line| format!("    {line}\n")).collect();
        let text =
            format!("{}{result}{lead}{wrapper}({parameters}) {{\n{body}}}", declaration.unwrap_or_default());
        let helper = self.define(&format!("stub_{name}"), text);
        self.require(&helper);
        self.wrapped.insert(name.to_owned());
    }

    pub fn link_flags(&self) -> Vec<String> {
        let wrapped = self.wrapped.iter().filter(|_| self.interception == Interception::Linker);
        wrapped.map(|name| format!("-Wl,--wrap={name}")).collect()
    }

    pub fn render(&self, head: &str, prelude: &Prelude, amendments: &Amendments, body: &str) -> Rendered {
        let own = self.helpers_for(body) + &amendments.definitions(self.code, self.vocabulary);
        let mut text = format!("{head}\n{}", prelude.definitions);
        if self.interception == Interception::Macros && !self.wrapped.is_empty() {
            text.push_str("/* These reach the real functions through the stubs below. */\n");
            for name in &self.wrapped {
                let _ = writeln!(text, "#define {name} {}", self.vocabulary.free(&format!("stub_{name}")));
            }
            text.push('\n');
        }
        let _ = write!(
            text,
            "{}\n{}{}{}",
            prelude.inclusions,
            headers(&[&own, body], amendments),
            self.preamble,
            self.resolve(&own)
        );
        let body_start = text.matches('\n').count();
        Rendered { text: text + &self.resolve(body), body_start, link_flags: self.link_flags() }
    }

    /// The helpers that a text needs, each after those that it needs.
    fn helpers_for(&self, body: &str) -> String {
        let collect = |in_use: &BTreeSet<&str>| {
            let (mut seen, mut text) = (BTreeSet::new(), String::new());
            for name in self.required.iter().map(String::as_str).chain(mentions(body)) {
                self.add_helper(name, in_use, &mut seen, &mut text);
            }
            (seen, text)
        };
        collect(&collect(&BTreeSet::new()).0).1
    }

    fn add_helper<'s>(
        &'s self,
        name: &str,
        in_use: &BTreeSet<&str>,
        seen: &mut BTreeSet<&'s str>,
        all: &mut String,
    ) {
        let Some((name, text)) = self.helpers.get_key_value(name) else { return };
        if !seen.insert(name) || text.is_empty() {
            return;
        }
        let kept = text.lines().filter_map(|line| match line.split_once(" /*? ") {
            Some((line, condition)) => in_use.contains(condition.trim_end_matches(" */")).then_some(line),
            None => Some(line),
        });
        let text = kept.collect::<Vec<_>>().join("\n");
        mentions(&text).for_each(|needed| self.add_helper(needed, in_use, seen, all));
        let _ = writeln!(all, "{text}\n");
    }

    fn resolve(&self, text: &str) -> String {
        let mut resolved = String::with_capacity(text.len());
        for part in parts(text) {
            match part.strip_prefix('$').filter(|name| self.helpers.contains_key(*name)) {
                Some(name) => resolved.push_str(&self.vocabulary.free(name)),
                None => resolved.push_str(part),
            }
        }
        resolved
    }
}

fn mentions(text: &str) -> impl Iterator<Item = &str> {
    parts(text).filter_map(|part| part.strip_prefix('$'))
}

/// They come after the user's code, which may have asked for features.
fn headers(texts: &[&str], amendments: &Amendments) -> String {
    let words: BTreeSet<&str> = texts.iter().flat_map(|text| parts(text)).collect();
    let needed = HEADERS.iter().filter(|(_, names)| names.split(' ').any(|name| words.contains(name)));
    let lines: String = needed.map(|(header, _)| format!("#include <{header}>\n")).collect();
    if lines.is_empty() { lines } else { amendments.around_headers(&lines) + "\n" }
}
