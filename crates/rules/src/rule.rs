//! Compiled rules.

use serde::{Deserialize, Serialize};

use crate::automaton::Automaton;
use crate::condition::Conditions;
use crate::error::{RuleError, Source};
use crate::file;
use crate::watched::Watched;

/// The rules of a command. The default has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub(crate) sources: Vec<Source>,
    pub(crate) rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub name: String,
    /// The expression or formula, or the table in a line.
    pub text: String,
    pub watched: Watched,
    pub(crate) automaton: Automaton,
    pub(crate) conditions: Conditions,
    /// For each method, which of the conditions' readings its events carry.
    pub(crate) carried: Vec<Vec<usize>>,
    pub(crate) places: Places,
}

/// Where the parts of a rule stand in its file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Places {
    pub source: usize,
    pub subject: usize,
    pub body: usize,
    pub methods: Vec<usize>,
    /// For each method, that of its handle's name if it has one.
    pub handles: Vec<usize>,
}

impl Rules {
    /// The rules of one file.
    pub fn parse(file: &str, text: &str) -> Result<Rules, RuleError> {
        let mut rules = Rules::default();
        rules.add(file, text)?;
        Ok(rules)
    }

    /// Adds those of another.
    pub fn add(&mut self, file: &str, text: &str) -> Result<(), RuleError> {
        let source = Source { file: file.to_owned(), text: text.trim_start_matches('\u{feff}').to_owned() };
        let rules = file::read(&source.text, self).map_err(|problem| source.error(problem))?;
        self.rules.extend(rules);
        self.sources.push(source);
        Ok(())
    }

    pub fn all(&self) -> &[Rule] {
        &self.rules
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// The name and the text of each file.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.sources.iter().map(|source| (&*source.file, &*source.text))
    }
}

impl Rule {
    /// The number under which the automaton knows the events of a method.
    pub(crate) fn method(&self, name: &str) -> Option<usize> {
        let named = self.watched.methods.iter().position(|method| method.name == name);
        named.or(self.watched.any_method.as_ref().map(|_| 0))
    }

    /// The fewest events that could break it from a state, of which 0 is the first.
    pub fn distance(&self, state: u32) -> Option<u32> {
        self.automaton.distances[state as usize]
    }

    /// The states that an event may lead to, whatever its conditions. None stands for a violation.
    pub fn successors(&self, state: u32, method: u32) -> Vec<Option<u32>> {
        self.automaton.transitions[state as usize][method as usize].ends()
    }
}
