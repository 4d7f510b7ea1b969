//! Whether `x.name` may mean the member of one class, told without the types of expressions.

use std::collections::{HashMap, HashSet};

use crate::source::{Definition, Reach};

/// The built-in types have these too, so one class of a project is never alone with them.
const COMMON: &str = "add append apply accept clear close compare contains copy count decode encode extend find flush \
    format get hasNext index indexOf insert isEmpty items join keys length name next open parse pop put read remove \
    replace reset run set size sort split start stream strip update value valueOf values write";

pub fn is_common(member: &str) -> bool {
    COMMON.split(' ').any(|common| common == member)
}

/// Those of one language.
#[derive(Default)]
pub struct Classes<'a> {
    /// The words in the head of each.
    heads: HashMap<&'a str, Vec<&'a str>>,
    /// For a member's name, the classes that define it.
    owners: HashMap<&'a str, HashSet<&'a str>>,
    definitions: Vec<&'a Definition>,
}

impl<'a> Classes<'a> {
    pub fn add(&mut self, definition: &'a Definition) {
        for name in &definition.names {
            if definition.is_class {
                self.heads.entry(&name.text).or_default().extend(definition.uses.iter().map(String::as_str));
            } else if name.reach == Reach::Member {
                self.owners.entry(&name.text).or_default().extend(definition.class.as_deref());
            }
        }
        for (name, _) in definition.own_members.iter().filter(|(_, is_assigned)| *is_assigned) {
            self.owners.entry(name).or_default().extend(definition.class.as_deref());
        }
        self.definitions.push(definition);
    }

    /// Whether nothing else is likely to have a member of this name.
    pub fn is_alone_with(&self, class: &str, member: &str) -> bool {
        !is_common(member)
            && self.owners.get(member).is_none_or(|owners| owners.iter().all(|owner| *owner == class))
    }

    /// The class, with those of the project above and below it.
    pub fn family(&self, class: &'a str) -> HashSet<&'a str> {
        &self.line(class, true) | &self.line(class, false)
    }

    /// Without those above it through which the member cannot be named, such as a base of everything.
    pub fn holders(&self, class: &'a str, member: &str) -> HashSet<&'a str> {
        let owners = self.owners.get(member);
        let declaring =
            self.line(class, true).into_iter().filter(|it| owners.is_some_and(|owners| owners.contains(it)));
        self.line(class, false).into_iter().chain(declaring).collect()
    }

    fn line(&self, class: &'a str, is_upwards: bool) -> HashSet<&'a str> {
        let extends =
            |own: &str, other: &str| self.heads.get(own).is_some_and(|words| words.contains(&other));
        let (mut found, mut waiting) = (HashSet::from([class]), vec![class]);
        while let Some(own) = waiting.pop() {
            let is_next = |other: &str| if is_upwards { extends(own, other) } else { extends(other, own) };
            waiting.extend(self.heads.keys().filter(|other| is_next(other) && found.insert(other)));
        }
        found
    }

    /// The functions and fields outside the family from which code can get one of its objects without naming it.
    pub fn suppliers(&self, family: &HashSet<&str>) -> HashSet<&'a str> {
        let supplies = |it: &&&Definition| {
            it.class.as_deref().is_none_or(|class| !family.contains(class))
                && it.uses.iter().any(|word| family.contains(&**word))
        };
        self.definitions.iter().filter(supplies).flat_map(|it| &it.names).map(|name| &*name.text).collect()
    }
}
