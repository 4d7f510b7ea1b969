//! Reads the syntax of `java.util.regex.Pattern`.

use std::cell::RefCell;
use std::rc::Rc;

use pathcomb_theory::{Anchor, CharClass, Look, Pattern, Regex};
use rustc_hash::FxHashMap;

use super::classes::{self, ranges};
use super::regex_escapes::{escaped, property, unquoted, vertical_space, word};

const UNIX_LINES: u32 = 1;
const CASE_INSENSITIVE: u32 = 2;
const COMMENTS: u32 = 4;
const MULTILINE: u32 = 8;
const LITERAL: u32 = 16;
const DOTALL: u32 = 32;
const UNICODE_CASE: u32 = 64;
const CANON_EQ: u32 = 128;
const UNICODE_CLASSES: u32 = 256;

const MAX_CACHED: usize = 256;
const MAX_NESTING: usize = 64;

pub struct Translation {
    pub pattern: Pattern,
    pub regex: Regex,
    /// The name of each group from the first, if it has one.
    pub names: Vec<Option<String>>,
    /// The units that a text may have for the translation to be exact.
    pub domain: CharClass,
}

/// None for what the theory cannot express, such as back references, and for much that is malformed.
pub fn translate(source: &[u16], flags: u32) -> Option<Rc<Translation>> {
    type Cache = FxHashMap<(Vec<u16>, u32), Option<Rc<Translation>>>;
    thread_local!(static CACHE: RefCell<Cache> = RefCell::default());
    CACHE.with_borrow_mut(|cache| {
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.entry((source.to_vec(), flags)).or_insert_with(|| read(source, flags).map(Rc::new)).clone()
    })
}

/// A pattern of the models' own.
pub fn own(source: &str) -> Option<Rc<Translation>> {
    translate(&source.encode_utf16().collect::<Vec<_>>(), 0)
}

fn read(source: &[u16], flags: u32) -> Option<Translation> {
    let source = String::from_utf16(source).ok()?;
    let source = if flags & LITERAL == 0 { unquoted(&source) } else { source.chars().map(escaped).collect() };
    let mut parser = Parser { rest: &source, flags, names: Vec::new(), domain: CharClass::any(), depth: 0 };
    let pattern = parser.alternatives().filter(|_| parser.rest.is_empty() && flags & CANON_EQ == 0)?;
    if pattern.may_be_empty() {
        parser.restrict(&classes::surrogates().complement());
    }
    Some(Translation {
        regex: Regex::new(&pattern).ok()?,
        pattern,
        names: parser.names,
        domain: parser.domain,
    })
}

struct Parser<'s> {
    rest: &'s str,
    flags: u32,
    names: Vec<Option<String>>,
    domain: CharClass,
    depth: usize,
}

/// What an escape or a plain character stands for.
enum Item {
    Unit(u32),
    Class(CharClass),
}

impl<'s> Parser<'s> {
    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    fn restrict(&mut self, class: &CharClass) {
        self.domain = self.domain.intersection(class);
    }

    fn skip_comments(&mut self) {
        while self.has(COMMENTS) {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r']);
            let Some(comment) = self.rest.strip_prefix('#') else { break };
            self.rest = comment.split_once(['\n', '\r']).map_or("", |(_, rest)| rest);
        }
    }

    fn eat(&mut self, expected: &str) -> bool {
        self.skip_comments();
        self.rest.strip_prefix(expected).inspect(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        self.rest.chars().next().inspect(|first| self.rest = &self.rest[first.len_utf8()..])
    }

    fn until(&mut self, end: char) -> Option<&'s str> {
        let (body, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(body)
    }

    fn alternatives(&mut self) -> Option<Pattern> {
        let mut options = vec![self.sequence()?];
        while self.eat("|") {
            options.push(self.sequence()?);
        }
        if options.len() == 1 { options.pop() } else { Some(Pattern::Either(options)) }
    }

    fn sequence(&mut self) -> Option<Pattern> {
        let mut parts = Vec::new();
        self.skip_comments();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let atom = self.atom()?;
            parts.push(self.quantified(atom)?);
            self.skip_comments();
        }
        if parts.len() == 1 { parts.pop() } else { Some(Pattern::Sequence(parts)) }
    }

    fn quantified(&mut self, body: Pattern) -> Option<Pattern> {
        let (min, max) = if self.eat("?") {
            (0, Some(1))
        } else if self.eat("*") {
            (0, None)
        } else if self.eat("+") {
            (1, None)
        } else if self.eat("{") {
            let counts = self.until('}')?;
            let (min, max) = counts.split_once(',').unwrap_or((counts, counts));
            (min.parse().ok()?, if max.is_empty() { None } else { Some(max.parse().ok()?) })
        } else {
            return Some(body);
        };
        // Java's matcher has rules of its own for what an empty turn captures.
        let has_groups = (1..=self.names.len()).any(|group| body.shortest(group).is_some());
        let is_plain = max == Some(1) || !(has_groups && body.may_be_empty());
        (is_plain && max.is_none_or(|max| min <= max)).then_some(())?;
        let repeat = |min, max, greedy| Pattern::Repeat { body: Box::new(body.clone()), min, max, greedy };
        if !self.eat("+") {
            return Some(repeat(min, max, !self.eat("?")));
        }
        // A possessive run of one class ends only where it must.
        matches!(body, Pattern::Class(_)).then_some(())?;
        let maximal =
            Pattern::Sequence(vec![repeat(min, max, true), body.clone().looking(Look::Ahead, true)]);
        Some(Pattern::Either(
            max.map(|max| repeat(max, Some(max), true)).into_iter().chain([maximal]).collect(),
        ))
    }

    fn atom(&mut self) -> Option<Pattern> {
        if let Some(anchor) = self.anchor() {
            return Some(anchor);
        }
        let class = if self.eat("(") {
            return self.group();
        } else if self.eat("\\R") {
            return Some(Pattern::Either(vec![Pattern::literal("\r\n"), Pattern::Class(vertical_space())]));
        } else if self.eat("[") {
            self.class()?
        } else if self.eat(".") {
            if self.has(DOTALL) { CharClass::any() } else { self.line_ends().complement() }
        } else if self.rest.starts_with(['*', '+', '?', '{']) {
            return None;
        } else {
            match self.item()? {
                Item::Unit(unit) => self.cased(CharClass::of([unit]))?,
                Item::Class(class) => class,
            }
        };
        // Java reads a pair of surrogates as one character.
        let wide = classes::surrogates().union(&classes::basic_plane().complement());
        if !class.is_within(&wide.complement()) {
            self.restrict(&classes::surrogates().complement());
        }
        Some(Pattern::Class(class))
    }

    fn line_ends(&self) -> CharClass {
        if self.has(UNIX_LINES) { ranges("\n") } else { classes::line_ends() }
    }

    fn anchor(&mut self) -> Option<Pattern> {
        let name = ["^", "$", "\\A", "\\z", "\\Z", "\\b", "\\B"].into_iter().find(|name| self.eat(name))?;
        let (start, end) = (Pattern::Anchor(Anchor::Start), Pattern::Anchor(Anchor::End));
        let (line_end, mut endings) = (Pattern::Class(self.line_ends()), Vec::new());
        let mut is_whole = Pattern::Sequence(Vec::new());
        if !self.has(UNIX_LINES) {
            let sides = [("\r", Look::Behind(1)), ("\n", Look::Ahead)];
            let splits_pair = sides.map(|(unit, look)| Pattern::literal(unit).looking(look, false));
            is_whole = Pattern::Sequence(splits_pair.into()).looking(Look::Ahead, true);
            endings.push(Pattern::literal("\r\n"));
        }
        Some(match name {
            "^" if self.has(MULTILINE) => {
                let begins = Pattern::Either(vec![start, line_end.looking(Look::Behind(1), false)]);
                Pattern::Sequence(vec![begins, is_whole, end.looking(Look::Ahead, true)])
            }
            "$" if self.has(MULTILINE) => Pattern::Sequence(vec![
                is_whole,
                Pattern::Either(vec![end, line_end]).looking(Look::Ahead, false),
            ]),
            "$" | "\\Z" => {
                endings.push(line_end);
                let last = Pattern::Sequence(vec![Pattern::Either(endings).optional(), end]);
                Pattern::Sequence(vec![is_whole, last.looking(Look::Ahead, false)])
            }
            "^" | "\\A" => start,
            "\\z" => end,
            _ => {
                // JDKs differ on the letters beyond ASCII.
                self.restrict(&CharClass::ascii());
                Pattern::boundary(&word(), name == "\\B")
            }
        })
    }

    fn group(&mut self) -> Option<Pattern> {
        let outer = self.flags;
        let look = ["?=", "?!", "?<=", "?<!"].into_iter().find(|opening| self.eat(opening));
        let mut number = None;
        if look.is_none() {
            let name = if self.eat("?<") { Some(self.until('>')?.to_owned()) } else { None };
            if name.is_some() || !self.eat("?") {
                self.names.push(name);
                number = Some(self.names.len());
            } else if self.inline_flags()? == ')' {
                return Some(Pattern::Sequence(Vec::new()));
            }
        }
        let groups = self.names.len();
        self.depth += 1;
        let body = (self.depth < MAX_NESTING).then(|| self.alternatives())?.filter(|_| self.eat(")"))?;
        (self.flags, self.depth) = (outer, self.depth - 1);
        let Some(opening) = look else {
            return Some(if let Some(number) = number {
                Pattern::Group(number, Box::new(body))
            } else {
                body
            });
        };
        let look = match opening.contains('<') {
            true => Look::Behind(
                body.shortest(0)
                    .filter(|&it| Regex::new(&body).is_ok_and(|regex| regex.reach() == Some(it)))?,
            ),
            false => Look::Ahead,
        };
        (groups == self.names.len()).then(|| body.looking(look, opening.ends_with('!')))
    }

    /// Applies them, and gives the `:` or `)` that ends them.
    fn inline_flags(&mut self) -> Option<char> {
        let mut is_on = true;
        loop {
            let flag = match self.next()? {
                end @ (':' | ')') => return Some(end),
                '-' => {
                    is_on = false;
                    0
                }
                'd' => UNIX_LINES,
                'i' => CASE_INSENSITIVE,
                'x' => COMMENTS,
                'm' => MULTILINE,
                's' => DOTALL,
                'u' => UNICODE_CASE,
                'U' => UNICODE_CLASSES | UNICODE_CASE,
                _ => return None,
            };
            self.flags = if is_on { self.flags | flag } else { self.flags & !flag };
        }
    }

    /// What follows a `[`.
    fn class(&mut self) -> Option<CharClass> {
        self.depth += 1;
        (self.depth < MAX_NESTING).then_some(())?;
        let is_negated = self.eat("^");
        let (mut common, mut members, mut is_first) = (CharClass::any(), CharClass::default(), true);
        while std::mem::take(&mut is_first) || !self.eat("]") {
            if self.eat("&&") {
                (members != CharClass::default() && !self.rest.starts_with(']')).then_some(())?;
                common = common.intersection(&std::mem::take(&mut members));
                continue;
            }
            let added = if self.eat("[") { self.class()? } else { self.range()? };
            members = members.union(&added);
        }
        self.depth -= 1;
        let class = common.intersection(&members);
        Some(if is_negated { class.complement() } else { class })
    }

    fn range(&mut self) -> Option<CharClass> {
        let low = match self.item()? {
            Item::Unit(low) => low,
            Item::Class(class) => return Some(class),
        };
        if self.rest.starts_with("-]") || self.rest.starts_with("-[") || !self.eat("-") {
            return self.cased(CharClass::of([low]));
        }
        let Item::Unit(high) = self.item()? else { return None };
        self.cased((low <= high).then(|| CharClass::range(low, high))?)
    }

    fn cased(&mut self, class: CharClass) -> Option<CharClass> {
        if !self.has(CASE_INSENSITIVE) {
            return Some(class);
        } else if self.has(UNICODE_CASE | UNICODE_CLASSES) {
            class.is_within(&CharClass::ascii()).then(|| self.restrict(&CharClass::ascii()))?;
        }
        Some(class.ignoring_ascii_case())
    }

    fn item(&mut self) -> Option<Item> {
        let letter = match self.next()? {
            '\\' => self.next()?,
            plain => return Some(Item::Unit(plain.into())),
        };
        let unit = match letter {
            't' => 9,
            'n' => 10,
            'f' => 12,
            'r' => 13,
            'a' => 7,
            'e' => 27,
            'c' => u32::from(self.next()?) ^ 64,
            'x' if self.eat("{") => u32::from_str_radix(self.until('}')?, 16).ok()?,
            'x' => self.number(2, 16)?,
            'u' => self.number(4, 16)?,
            '0' => {
                let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                self.number(self.rest.chars().take(most).take_while(|digit| digit.is_digit(8)).count(), 8)?
            }
            _ if letter.is_ascii_alphanumeric() => {
                let class = self.named_class(letter.to_ascii_lowercase())?;
                return Some(Item::Class(if letter.is_ascii_uppercase() {
                    class.complement()
                } else {
                    class
                }));
            }
            _ => letter.into(),
        };
        Some(Item::Unit(unit))
    }

    fn number(&mut self, digits: usize, radix: u32) -> Option<u32> {
        let (number, rest) = self.rest.split_at_checked(digits)?;
        self.rest = rest;
        u32::from_str_radix(number, radix).ok()
    }

    fn named_class(&mut self, letter: char) -> Option<CharClass> {
        if self.has(UNICODE_CLASSES) {
            self.restrict(&CharClass::ascii());
        }
        match letter {
            'd' => Some(ranges("0-9")),
            's' => Some(ranges("\t-\r ")),
            'w' => Some(word()),
            'h' => Some(ranges("\t \u{a0}\u{1680}\u{180e}\u{2000}-\u{200a}\u{202f}\u{205f}\u{3000}")),
            'v' => Some(vertical_space()),
            'p' => {
                let name = if self.eat("{") { self.until('}')?.to_owned() } else { self.next()?.to_string() };
                let (class, domain) = property(&name)?;
                self.restrict(&domain);
                // JDKs differ on what ignoring case does to the classes of one case.
                let depends_on_flags = self.has(CASE_INSENSITIVE) && class.ignoring_ascii_case() != class;
                (!depends_on_flags && !self.has(UNICODE_CLASSES)).then_some(class)
            }
            _ => None,
        }
    }
}
