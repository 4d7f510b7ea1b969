//! The inputs of a run that are no arguments.

use std::rc::Rc;

use pathcomb_c_code::FloatKind;
use pathcomb_model::{Path, Value};
use pathcomb_term::Domain;
use rustc_hash::FxHashMap;

use crate::{Flow, Machine, Source, Val};

/// The values of the sources, with their paths in the case.
#[derive(Clone, Default)]
pub struct Surroundings {
    values: Vec<(Source, Path, Rc<Value>)>,
    /// The contents of the streams that the run has come to know.
    streams: Vec<(Path, Rc<Value>)>,
    /// How many items of each source have been read.
    read: Vec<(Path, usize)>,
}

/// What a run has taken from its surroundings, apart from the values.
pub(crate) struct Consumption {
    streams: Vec<Path>,
    read: Vec<(Path, usize)>,
}

impl Surroundings {
    pub fn add(&mut self, source: Source, path: Path, value: Value) {
        self.values.push((source, path, Rc::new(value)));
    }

    pub(crate) fn get(&self, source: Source) -> Option<(Path, Rc<Value>)> {
        self.values.iter().find(|(own, ..)| *own == source).map(|(_, path, value)| (*path, value.clone()))
    }

    /// Keeps a part of the case at hand, under its path.
    pub(crate) fn keep_stream(&mut self, path: Path, value: &Value) {
        if self.stream(path).is_none() {
            self.streams.push((path, Rc::new(value.chosen().clone())));
        }
    }

    pub(crate) fn stream(&self, path: Path) -> Option<Rc<Value>> {
        self.streams.iter().find(|(own, _)| *own == path).map(|(_, value)| value.clone())
    }

    fn note_read(&mut self, path: Path, count: usize) {
        match self.read.iter_mut().find(|(own, _)| *own == path) {
            Some((_, read)) => *read = count.max(*read),
            None => self.read.push((path, count)),
        }
    }

    /// How many items were read of each source that has fewer.
    pub(crate) fn take_extents(&mut self) -> Vec<(Path, usize)> {
        let length = |path: Path| {
            self.values.iter().find(|(_, own, _)| *own == path).map_or(0, |(.., value)| items(value).len())
        };
        self.read.drain(..).filter(|&(path, read)| read > length(path)).collect()
    }

    pub(crate) fn paths(&self) -> Vec<Path> {
        self.values.iter().map(|(_, path, _)| *path).collect()
    }

    pub(crate) fn consumption(&self) -> Consumption {
        Consumption { streams: self.streams.iter().map(|(path, _)| *path).collect(), read: self.read.clone() }
    }

    /// Goes on as if this much had been taken from a case with these values.
    pub(crate) fn resume(&mut self, consumption: &Consumption, values: &FxHashMap<Path, &Value>) {
        let empty = Value::Collection(Default::default(), Vec::new());
        consumption
            .streams
            .iter()
            .for_each(|path| self.keep_stream(*path, values.get(path).unwrap_or(&&empty)));
        self.read.clone_from(&consumption.read);
    }
}

/// One item of a source.
pub(crate) struct Item {
    pub path: Path,
    source: Rc<Value>,
    index: usize,
}

impl Item {
    /// None past the source's end, where it is the plainest of its shape.
    pub fn value(&self) -> Option<&Value> {
        items(&self.source).get(self.index)
    }
}

/// Those of a collection.
pub(crate) fn items(value: &Value) -> &[Value] {
    if let Value::Collection(_, items) = value.chosen() { items } else { &[] }
}

/// Past this many items, a source gives the plainest value without a term.
const MAX_STREAM: u64 = 4_000;
pub(crate) const UNFORESEEN: &str = "an input that was not foreseen, or is read too often";

impl Machine {
    /// Adds one to the counter with this key, and gives what it was before.
    pub(crate) fn advance(&mut self, key: impl std::hash::Hash) -> Flow<u64> {
        let counter = self.scratch(key, 8)?;
        let position = self.load(counter, 8)?.bits;
        self.store(counter, 8, Val::new(position + 1))?;
        Ok(position)
    }

    /// The value of the counter with this key.
    pub(crate) fn counted(&mut self, key: impl std::hash::Hash) -> Flow<u64> {
        let counter = self.scratch(key, 8)?;
        Ok(self.load(counter, 8)?.bits)
    }

    /// None, and a loss, if the case cannot have it.
    pub(crate) fn item(&mut self, source: Source, position: u64) -> Option<Item> {
        let Some((path, value)) = self.surroundings.get(source).filter(|_| position < MAX_STREAM) else {
            self.lose(UNFORESEEN);
            return None;
        };
        let item = Item { path: path.item(position as usize), source: value, index: position as usize };
        self.surroundings.note_read(path, item.index + 1);
        Some(item)
    }

    pub(crate) fn next_item(&mut self, source: Source) -> Flow<Option<Item>> {
        let position = self.advance(source)?;
        Ok(self.item(source, position))
    }

    /// The next item of a source of words, at `width` bits.
    pub(crate) fn next_word(&mut self, source: Source, domain: Domain, width: u8) -> Flow<Val> {
        let Some(item) = self.next_item(source)? else { return Ok(Val::ZERO) };
        Ok(self.input_word(item.path, domain, item.value().unwrap_or(&Value::int(0)), width))
    }

    pub(crate) fn next_float(&mut self, kind: FloatKind) -> Flow<Val> {
        let Some(item) = self.next_item(Source::Floats)? else { return Ok(Val::ZERO) };
        let number = if let Some(&Value::Float(bits)) = item.value() { f64::from_bits(bits) } else { 0.0 };
        Ok(self.input_float(item.path, number, kind))
    }

    /// Splits the path on the next item of a source of bits.
    pub(crate) fn next_flag(&mut self, source: Source) -> Flow<bool> {
        let flag = self.next_word(source, Domain::Bit, 8)?;
        Ok(self.is_nonzero(flag, 8))
    }

    /// Puts a function's result into the transcript, for its stub to return.
    pub(crate) fn note_result(&mut self, name: &str, result: Val) {
        self.transcribe(|transcript| {
            transcript.returns.entry(name.to_owned()).or_default().push(result.bits)
        });
    }
}
