//! Searches with a regular expression: one match after another, splitting and replacing.

use std::rc::Rc;

use pathcomb_term::Term;
use pathcomb_theory::{Anchoring, CharClass, Group, Pattern, Text};

use super::operands::{branch, confined, join, provided};
use super::regex_syntax::Translation;
use super::rewriting;
use crate::Machine;

/// The most states times positions for one match.
const MAX_PLACES: usize = 24_000;
/// The most matches that one call follows.
const MAX_MATCHES: usize = 16;

/// A matcher, and how far it has come.
#[derive(Clone)]
pub struct Search {
    pub translation: Rc<Translation>,
    pub text: Text,
    /// What follows the last match that the path has decided.
    rest: Text,
    last: Last,
    /// What `appendReplacement` has yet to pass.
    pub pending: Text,
}

#[derive(Clone)]
enum Last {
    Nothing,
    /// The program's own test of the result comes first, so that the condition belongs to its branch.
    Attempt {
        from: Text,
        anchoring: Anchoring,
        exists: Term,
    },
    Match(Rc<[Group]>),
}

impl Search {
    pub fn new(translation: Rc<Translation>, text: Text) -> Search {
        Search { translation, rest: text.clone(), pending: text.clone(), text, last: Last::Nothing }
    }

    /// Bounds the text, and keeps it to the units for which the translation is exact.
    fn prepare(&mut self, machine: &mut Machine, anchoring: Anchoring) -> Option<()> {
        let Translation { regex, domain, .. } = &*self.translation;
        if let Some(reach) = regex.reach().filter(|reach| reach * regex.size() <= MAX_PLACES)
            && anchoring != Anchoring::Anywhere
        {
            return provided(machine, |arena| self.text.take(arena, reach).all_in(arena, domain));
        }
        self.text = confined(machine, &self.text, domain)?;
        self.rest = self.rest.narrowed(&mut machine.arena, 0, self.text.len().high());
        self.pending = self.pending.narrowed(&mut machine.arena, 0, self.text.len().high());
        (self.text.capacity()? * regex.size() <= MAX_PLACES).then_some(())
    }

    /// The condition that the text, or its start, matches.
    pub fn anchored(&mut self, machine: &mut Machine, anchoring: Anchoring) -> Option<Term> {
        self.groups(machine);
        self.prepare(machine, anchoring)?;
        Some(self.attempt(machine, self.text.clone(), anchoring))
    }

    /// The condition that there is a match from the start of a part of the text on.
    pub fn find_in(&mut self, machine: &mut Machine, from: Text) -> Option<Term> {
        self.prepare(machine, Anchoring::Anywhere)?;
        Some(self.attempt(machine, from, Anchoring::Anywhere))
    }

    /// The condition that there is another match.
    pub fn find(&mut self, machine: &mut Machine) -> Option<Term> {
        let previous = self.groups(machine).filter(|_| self.translation.pattern.may_be_empty());
        let mut from = self.rest.clone();
        if previous.is_some_and(|groups| branch(machine, |arena| groups[0].part.is_empty(arena))) {
            if branch(machine, |arena| from.is_empty(arena)) {
                return Some(Term::FALSE);
            }
            from = from.skip(&mut machine.arena, 1);
        }
        self.find_in(machine, from)
    }

    fn attempt(&mut self, machine: &mut Machine, from: Text, anchoring: Anchoring) -> Term {
        let arena = &mut machine.arena;
        let exists = self.translation.regex.matching_in(arena, &self.text, &from, anchoring).exists(arena);
        self.last = Last::Attempt { from, anchoring, exists };
        exists
    }

    /// The condition that the last attempt found a match.
    pub fn has_match(&self) -> Term {
        match self.last {
            Last::Nothing => Term::FALSE,
            Last::Attempt { exists, .. } => exists,
            Last::Match(_) => Term::TRUE,
        }
    }

    /// Those of the last attempt, after a split on whether it found a match.
    pub fn groups(&mut self, machine: &mut Machine) -> Option<Rc<[Group]>> {
        if let Last::Attempt { from, anchoring, exists } = self.last.clone() {
            self.last = Last::Nothing;
            if machine.branch(exists) {
                let arena = &mut machine.arena;
                let groups =
                    self.translation.regex.matching_in(arena, &self.text, &from, anchoring).groups(arena);
                self.rest = self.text.after(arena, &groups[0].part);
                self.last = Last::Match(groups.into());
            }
        }
        if let Last::Match(groups) = &self.last { Some(groups.clone()) } else { None }
    }

    /// The groups of the next match. The inner None means that there is none.
    fn next(&mut self, machine: &mut Machine) -> Option<Option<Rc<[Group]>>> {
        Some(if self.find(machine)? == Term::FALSE { None } else { self.groups(machine) })
    }

    /// The parts that `Pattern.split` gives.
    pub fn split(&mut self, machine: &mut Machine, limit: i64) -> Option<Vec<Text>> {
        self.prepare(machine, Anchoring::Anywhere)?;
        let (mut parts, mut rest) = (Vec::new(), self.text.clone());
        while (limit <= 0 || (parts.len() as i64) < limit - 1)
            && let Some(groups) = self.next(machine)?
        {
            (parts.len() < MAX_MATCHES).then_some(())?;
            let separator = &groups[0].part;
            // An empty match at the very start separates nothing.
            if parts.is_empty()
                && self.translation.pattern.may_be_empty()
                && branch(machine, |arena| self.text.span_of(arena, separator).1.at_most(arena, 0))
            {
                continue;
            }
            parts.push(rest.before(&mut machine.arena, separator));
            rest = self.rest.clone();
        }
        let drops_empty_parts = limit == 0 && !parts.is_empty();
        parts.push(rest);
        while drops_empty_parts
            && parts.last().is_some_and(|last| branch(machine, |arena| last.is_empty(arena)))
        {
            parts.pop();
        }
        Some(parts)
    }

    /// The text with its first match, or all of them, replaced.
    pub fn replace(&mut self, machine: &mut Machine, replacement: &Text, is_all: bool) -> Option<Text> {
        self.prepare(machine, Anchoring::Anywhere)?;
        let template = replacement.as_constant(&mut machine.arena);
        if let Some(template) =
            template.as_ref().filter(|it| is_all && !it.iter().any(|&unit| specials().has(unit)))
            && let Some(class) = replaced_class(&self.translation.pattern, template.is_empty())
        {
            let is_there = branch(machine, |arena| self.text.any_in(arena, class));
            return match is_there {
                true => rewriting::translated(machine, &self.text, class, template.clone()),
                false => Some(self.text.clone()),
            };
        }
        let (mut parts, mut count) = (Vec::new(), 0);
        while (is_all || count == 0) && self.next(machine)?.is_some() {
            count += 1;
            (count <= MAX_MATCHES).then_some(())?;
            parts.extend(self.replace_match(machine, replacement)?);
        }
        parts.push(self.pending.clone());
        join(machine, &parts)
    }

    /// What is pending up to the last match, and then the replacement of that.
    pub fn replace_match(&mut self, machine: &mut Machine, replacement: &Text) -> Option<Vec<Text>> {
        let groups = self.groups(machine)?;
        let mut parts = vec![self.pending.before(&mut machine.arena, &groups[0].part)];
        match replacement.as_constant(&mut machine.arena) {
            Some(template) => parts.extend(self.expand(machine, &template, &groups)?),
            None => parts.push(confined(machine, replacement, &specials().complement())?),
        }
        self.pending = self.rest.clone();
        Some(parts)
    }

    /// The number of the group with a name.
    pub fn group_named(&self, name: &[u32]) -> Option<usize> {
        let is_named = |known: &String| known.chars().map(u32::from).eq(name.iter().copied());
        Some(1 + self.translation.names.iter().position(|known| known.as_ref().is_some_and(is_named))?)
    }

    /// The parts that a replacement stands for. None if it is malformed.
    fn expand(&self, machine: &mut Machine, mut template: &[u32], groups: &[Group]) -> Option<Vec<Text>> {
        let digit = |unit: Option<&u32>| Some(char::from_u32(*unit?)?.to_digit(10)? as usize);
        let mut parts = Vec::new();
        while let Some((&first, mut rest)) = template.split_first() {
            if first != '$'.into() {
                let unit = if first == '\\'.into() { *rest.split_off_first()? } else { first };
                parts.push(Text::constant(&mut machine.arena, [unit]));
                template = rest;
                continue;
            }
            let number = if rest.first() == Some(&'{'.into()) {
                let name = rest.split_off(..=rest.iter().position(|&unit| unit == '}'.into())?)?;
                self.group_named(&name[1..name.len() - 1])?
            } else {
                let mut number = digit(rest.split_off_first())?;
                while let Some(longer) =
                    digit(rest.first()).map(|it| 10 * number + it).filter(|&it| it < groups.len())
                {
                    (number, rest) = (longer, &rest[1..]);
                }
                number
            };
            let group = groups.get(number)?;
            parts.extend(machine.branch(group.exists).then(|| group.part.clone()));
            template = rest;
        }
        Some(parts)
    }
}

/// What has a meaning in a replacement.
pub fn specials() -> CharClass {
    CharClass::chars("$\\")
}

/// The class whose units a replacement changes one by one, if it does.
fn replaced_class(pattern: &Pattern, deletes: bool) -> Option<&CharClass> {
    match pattern {
        Pattern::Class(class) => Some(class),
        Pattern::Repeat { body, min: 0 | 1, max: None, greedy: true } if deletes => {
            replaced_class(body, false)
        }
        _ => None,
    }
}
