//! Symbolic values together with the concrete values that they stand for.

use pathcomb_term::{Arena, Assignment, Const, Domain, Sort, Term, Var, mix};
use pathcomb_theory::{CharClass, Cut, Offset, Side, Text};

pub struct World {
    pub arena: Arena,
    pub random: fastrand::Rng,
    values: Assignment,
    names: u64,
}

/// Runs a check in many seeded worlds.
pub fn in_worlds(count: u64, check: impl Fn(&mut World)) {
    for seed in 0..count {
        check(&mut World {
            arena: Arena::new(),
            random: fastrand::Rng::with_seed(seed),
            values: Assignment::default(),
            names: 0,
        });
    }
}

impl World {
    pub fn word(&mut self, alphabet: &str, longest: usize) -> String {
        let letters: Vec<char> = alphabet.chars().collect();
        (0..self.random.usize(..=longest)).map(|_| letters[self.random.usize(..letters.len())]).collect()
    }

    pub fn number(&mut self, value: impl pathcomb_term::Integer) -> Term {
        self.names += 1;
        let var = Var::new(mix(0, self.names), Domain::Any);
        self.values.insert(var, Const::int(value));
        self.arena.var(var, Sort::Int)
    }

    /// An offset that is constant or has loose bounds.
    pub fn offset(&mut self, value: usize) -> Offset {
        if self.random.bool() {
            return Offset::constant(&mut self.arena, value);
        }
        let (low, high) = (self.random.usize(..=value), value + self.random.usize(..3));
        Offset::new(self.number(value), low, Some(high))
    }

    /// An input whose variables past its end hold more of the same, as a solver's model may have it.
    pub fn unbounded(&mut self, units: &[u32]) -> Text {
        let length = self.number(units.len());
        let name = self.names;
        let unit = move |index: usize| Var::new(mix(name, index as u64), Domain::CodePoint);
        for (index, &value) in units.iter().cycle().take(units.len() * 3).enumerate() {
            self.values.insert(unit(index), Const::int(value));
        }
        Text::variable(&mut self.arena, length, unit)
    }

    pub fn text(&mut self, text: &str) -> Text {
        self.bounded(&points(text))
    }

    /// A bounded text of a random shape.
    pub fn bounded(&mut self, units: &[u32]) -> Text {
        let len = units.len();
        match self.random.usize(..7) {
            0 => Text::constant(&mut self.arena, units.iter().copied()),
            1 => {
                let (front, back) = units.split_at(self.random.usize(..=len));
                let parts = [self.input(front), self.input(back)];
                Text::concat(&mut self.arena, &parts)
            }
            2 | 3 => {
                let margin = &units[..self.random.usize(..=len.min(2))];
                let outer = self.input(&[margin, units, margin].concat());
                let (from, to) = (self.offset(margin.len()), self.offset(margin.len() + len));
                let slice = outer.slice(&mut self.arena, &Cut::FromStart(from), &Cut::FromStart(to));
                if self.random.bool() { slice } else { slice.narrowed(&mut self.arena, len, Some(len)) }
            }
            4 => {
                let (outer, class) = (self.input(&[&[1], units, &[1]].concat()), CharClass::of([1]));
                if units.contains(&1) {
                    return self.input(units);
                }
                outer.strip(&mut self.arena, &class, Side::Start).strip(&mut self.arena, &class, Side::End)
            }
            _ => self.input(units),
        }
    }

    fn input(&mut self, units: &[u32]) -> Text {
        let (low, high) = (self.random.usize(..=units.len()), units.len() + self.random.usize(..3));
        self.unbounded(units).narrowed(&mut self.arena, low, Some(high))
    }

    pub fn value(&self, term: Term) -> Const {
        self.arena.evaluate(term, &self.values).unwrap()
    }

    pub fn holds(&self, condition: Term) -> bool {
        self.value(condition).as_bool().unwrap()
    }

    pub fn int(&self, term: Term) -> i64 {
        self.value(term).as_i64().unwrap()
    }

    /// An offset's value, after checking that its bounds and its comparisons agree with it.
    pub fn index(&mut self, offset: &Offset) -> usize {
        let value = usize::try_from(self.int(offset.term())).unwrap();
        assert!(
            offset.low() <= value && offset.high().is_none_or(|high| value <= high),
            "{value}, {offset:?}"
        );
        for limit in value.saturating_sub(2)..value + 2 {
            let (at_most, is) = (offset.at_most(&mut self.arena, limit), offset.is(&mut self.arena, limit));
            assert_eq!((self.holds(at_most), self.holds(is)), (value <= limit, value == limit));
        }
        value
    }

    pub fn units(&mut self, text: &Text) -> Vec<u32> {
        let len = self.index(text.len());
        let terms: Vec<Term> = (0..len).map(|index| text.unit(&mut self.arena, index)).collect();
        let units: Vec<u32> = terms.into_iter().map(|unit| self.int(unit).try_into().unwrap()).collect();
        let constant = Text::constant(&mut self.arena, units.iter().copied());
        let same = text.equals(&mut self.arena, &constant);
        assert!(self.holds(same), "the window's ends disagree with its length");
        units
    }

    pub fn string(&mut self, text: &Text) -> String {
        self.units(text).into_iter().map(|unit| char::from_u32(unit).unwrap()).collect()
    }
}

pub fn points(text: &str) -> Vec<u32> {
    text.chars().map(u32::from).collect()
}
