//! What the names of parameters, fields and functions say.

/// What an integer measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// How much there is: `len`.
    Length,
    /// How large something is, which may be more than it holds: `size`.
    Size,
    /// How much would fit: `cap`, `max`.
    Capacity,
    /// How many of something: `count`.
    Count,
    /// A bare `n`, which may be any of these.
    Any,
}

/// A name that measures something, such as `src_len`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measuring {
    pub measure: Measure,
    /// The rest of the name, such as `src`.
    pub subject: String,
}

const MEASURES: [(&str, Measure); 21] = [
    ("capacity", Measure::Capacity),
    ("cap", Measure::Capacity),
    ("allocated", Measure::Capacity),
    ("alloc", Measure::Capacity),
    ("room", Measure::Capacity),
    ("space", Measure::Capacity),
    ("max", Measure::Capacity),
    ("length", Measure::Length),
    ("len", Measure::Length),
    ("remaining", Measure::Length),
    ("avail", Measure::Length),
    ("available", Measure::Length),
    ("used", Measure::Length),
    ("size", Measure::Size),
    ("siz", Measure::Size),
    ("sz", Measure::Size),
    ("bytes", Measure::Size),
    ("count", Measure::Count),
    ("cnt", Measure::Count),
    ("num", Measure::Count),
    ("n", Measure::Any),
];
const ITEM_COUNTS: [&str; 9] =
    ["argc", "nmemb", "nel", "nelem", "nelems", "nelements", "nitems", "nmembers", "nb"];
const ANY_DATA: [&str; 24] = [
    "", "buf", "buff", "buffer", "data", "in", "input", "src", "source", "str", "string", "text", "out",
    "output", "dst", "dest", "msg", "message", "byte", "char", "chars", "total", "mem", "content",
];
const DESTINATIONS: [&str; 12] =
    ["out", "output", "dst", "dest", "destination", "result", "res", "buf", "buff", "buffer", "target", "to"];
const POSITIONS: [&str; 27] = [
    "i", "j", "k", "idx", "index", "pos", "position", "off", "offset", "start", "begin", "end", "first",
    "last", "from", "to", "lo", "hi", "low", "high", "left", "right", "mid", "cursor", "head", "tail", "top",
];
const DIMENSIONS: [&str; 10] =
    ["rows", "cols", "columns", "nrows", "ncols", "width", "height", "stride", "pitch", "channels"];
const INITIALISERS: [&str; 5] = ["init", "initialize", "initialise", "setup", "construct"];
const CREATORS: [&str; 6] = ["new", "create", "make", "alloc", "open", "build"];
const DESTROYERS: [&str; 15] = [
    "free", "destroy", "delete", "del", "release", "dispose", "close", "cleanup", "deinit", "uninit", "fini",
    "finalize", "unref", "shutdown", "teardown",
];
const MEMBER_OPERATIONS: [&str; 10] =
    ["remove", "detach", "unlink", "erase", "delete", "replace", "after", "before", "splice", "move"];

/// In lower case. `srcLen2` has `src`, `len` and `2`.
pub fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), '_');
    for letter in name.chars() {
        let starts = previous == '_'
            || letter.is_uppercase() && previous.is_lowercase()
            || letter.is_ascii_digit() != previous.is_ascii_digit();
        if letter != '_' {
            match words.last_mut().filter(|_| !starts) {
                Some(word) => word.extend(letter.to_lowercase()),
                None => words.push(letter.to_lowercase().collect()),
            }
        }
        previous = letter;
    }
    words
}

pub fn has_word(name: &str, among: &[&str]) -> bool {
    words(name).iter().any(|word| among.contains(&word.as_str()))
}

pub fn measuring(name: &str) -> Option<Measuring> {
    let mut words = words(name);
    if words.len() == 1 && ITEM_COUNTS.contains(&words[0].as_str()) {
        return Some(Measuring { measure: Measure::Count, subject: String::new() });
    }
    // Words that are run together, as in `buflen` and `nbytes`.
    if let Some(last) = words.pop() {
        let ending = ["length", "len", "size", "sz", "count", "cnt", "bytes", "cap"]
            .into_iter()
            .find_map(|end| Some((last.strip_suffix(end).filter(|start| !start.is_empty())?, end)))
            .filter(|(start, end)| *end != "count" || !["ac", "dis"].contains(start));
        words
            .extend(ending.map_or(vec![last.clone()], |(start, end)| vec![start.to_owned(), end.to_owned()]));
    }
    let measure = MEASURES.iter().find(|(own, _)| words.iter().any(|word| word == own))?.1;
    words.retain(|word| word != "of" && MEASURES.iter().all(|(own, _)| word != own));
    Some(Measuring { measure, subject: words.concat() })
}

impl Measuring {
    /// Whether it names this pointer, as `src_len` does `src`, `n2` does `a2` and `item_count` does `items`.
    pub fn names(&self, pointer: &str) -> bool {
        let (subject, parts) = (self.subject.as_str(), words(pointer));
        let whole = parts.concat();
        let is_stem = |stem: &str, word: &str| stem.len() >= 3 && word.starts_with(stem);
        !subject.is_empty()
            && (whole == subject
                || parts.iter().any(|part| part == subject)
                || is_stem(subject.trim_end_matches('y'), &whole)
                || is_stem(&whole, subject))
    }

    /// Whether it could be about any buffer.
    pub fn is_general(&self) -> bool {
        ANY_DATA.contains(&self.subject.as_str()) || self.subject.bytes().all(|byte| byte.is_ascii_digit())
    }
}

/// Whether it is the pointer's name after an `n`, as `nkeys` is for `keys`.
pub fn counts(name: &str, pointer: &str) -> bool {
    !pointer.is_empty() && name.strip_prefix('n') == Some(pointer)
}

pub fn is_destination(name: &str) -> bool {
    has_word(name, &DESTINATIONS) || ["out", "dst", "dest"].iter().any(|start| name.starts_with(start))
}

pub fn is_position(name: &str) -> bool {
    measuring(name).is_none() && has_word(name, &POSITIONS)
}

pub fn is_dimension(name: &str) -> bool {
    has_word(name, &DIMENSIONS)
}

/// Of a pointer past the last item.
pub fn is_end(name: &str) -> bool {
    has_word(name, &["end", "limit", "stop", "last", "e"]) || ["pend", "endp", "endptr"].contains(&name)
}

/// Of a field that says how to read the others.
pub fn is_tag(name: &str) -> bool {
    has_word(name, &["type", "kind", "tag"])
}

pub fn initialises(function: &str) -> bool {
    has_word(function, &INITIALISERS) || function.ends_with("init") && !destroys(function)
}

pub fn creates(function: &str) -> bool {
    has_word(function, &CREATORS) || initialises(function)
}

pub fn destroys(function: &str) -> bool {
    has_word(function, &DESTROYERS) || ["free", "deinit", "uninit"].iter().any(|end| function.ends_with(end))
}

/// Whether that is so whatever else it takes.
pub fn destroys_all(function: &str) -> bool {
    has_word(function, &["destroy", "dispose", "cleanup", "deinit", "uninit", "fini", "teardown"])
}

pub fn adds(function: &str) -> bool {
    has_word(function, &["insert", "append", "push", "enqueue"])
}

pub fn removes(function: &str) -> bool {
    has_word(function, &["remove", "delete", "erase", "pop", "unique", "dedup", "filter"])
}

/// Of a size that is that of one item.
pub fn is_of_item(name: &str) -> bool {
    ["elem", "elt", "item", "member", "stride", "width", "esize"]
        .iter()
        .any(|word| name.to_lowercase().contains(word))
}

/// Whether a function that takes two structs is likely to need one to be a part of the other.
pub fn takes_member(function: &str) -> bool {
    has_word(function, &MEMBER_OPERATIONS)
}
