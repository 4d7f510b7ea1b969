//! All that the code is known to do to a value and to its parts.

use std::collections::{BTreeMap, BTreeSet};

use pathcomb_model::{Hop, TypeId, Usage};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Protocol {
    pub usages: BTreeSet<Usage>,
    pub parts: BTreeMap<Hop, Protocol>,
}

impl Protocol {
    /// Says whether this was news.
    pub fn record(&mut self, route: &[Hop], usage: &Usage) -> bool {
        let part = route.iter().fold(self, |protocol, hop| protocol.parts.entry(hop.clone()).or_default());
        !part.usages.contains(usage) && part.usages.insert(usage.clone())
    }

    /// Says whether anything was news.
    pub fn merge(&mut self, other: &Protocol) -> bool {
        let known = (self.usages.len(), self.parts.len());
        self.usages.extend(other.usages.iter().cloned());
        let mut is_news = false;
        for (hop, part) in &other.parts {
            is_news |= self.parts.entry(hop.clone()).or_default().merge(part);
        }
        is_news || known != (self.usages.len(), self.parts.len())
    }

    /// The union of the parts that the filter accepts.
    pub fn gather(&self, wanted: impl Fn(&Hop) -> bool) -> Protocol {
        let mut union = Protocol::default();
        for (_, part) in self.parts.iter().filter(|(hop, _)| wanted(hop)) {
            union.merge(part);
        }
        union
    }

    pub fn members(&self) -> impl Iterator<Item = &str> {
        self.usages.iter().filter_map(|usage| match usage {
            Usage::Member(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// The types that it, or the result of an operator on it, has met.
    pub fn met(&self) -> Vec<TypeId> {
        let own = self.usages.iter().filter_map(|usage| match usage {
            Usage::Meets(ty) => Some(*ty),
            _ => None,
        });
        own.chain(self.parts.get(&Hop::Derived).into_iter().flat_map(Protocol::met)).collect()
    }

    pub fn has(&self, wanted: impl Fn(&Hop) -> bool) -> bool {
        self.parts.keys().any(wanted)
    }

    /// How much is known.
    pub fn evidence(&self) -> usize {
        self.usages.len() + self.parts.values().map(Protocol::evidence).sum::<usize>()
    }
}
