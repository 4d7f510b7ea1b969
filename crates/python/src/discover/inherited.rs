//! The methods that a class inherits from a library's collection, by which its instances are filled and emptied.

use pathcomb_model::{CallKind, Callable, Parameter, Passing, Shape, ShapeId, TypeId};

use super::Builder;
use super::callables::required;
use super::facts::{ClassId, among, symbol};
use super::tables::Basic;

#[derive(Clone, Copy)]
enum Argument {
    Key,
    Item,
    Entries,
    Items,
}

use Argument::{Entries, Item, Items, Key};

const MAPPINGS: &str = "dict MutableMapping";
const SEQUENCES: &str = "list deque MutableSequence";
const SETS: &str = "set MutableSet";

/// The bases that have each method, its name and its arguments.
const METHODS: [(&str, &str, &[Argument]); 9] = [
    (MAPPINGS, "__setitem__", &[Key, Item]),
    (MAPPINGS, "update", &[Entries]),
    (MAPPINGS, "pop", &[Key]),
    (SEQUENCES, "append", &[Item]),
    (SEQUENCES, "extend", &[Items]),
    (SEQUENCES, "pop", &[]),
    (SETS, "add", &[Item]),
    (SETS, "discard", &[Item]),
    (SETS, "pop", &[]),
];

/// Methods of the class's own, and the index of their parameter, that tell what it holds.
const TAKE_KEY: [(&str, usize); 3] = [("__setitem__", 1), ("__getitem__", 1), ("__missing__", 1)];
const TAKE_ITEM: [(&str, usize); 4] = [("append", 1), ("add", 1), ("insert", 2), ("__setitem__", 2)];

impl Builder<'_> {
    pub fn add_inherited_methods(&mut self, class: ClassId, ty: TypeId) {
        let facts = self.facts;
        let bases: Vec<_> =
            facts.lineage(class).map(|base| &facts.classes[base]).filter(|base| !base.own).collect();
        let inherited: Vec<_> = (METHODS.iter())
            .filter(|(owners, name, _)| {
                bases.iter().any(|base| among(owners, &base.name)) && facts.member(class, name).is_none()
            })
            .collect();
        if inherited.is_empty() {
            return;
        }
        let (key, item) = (self.held_shape(class, &TAKE_KEY), self.held_shape(class, &TAKE_ITEM));
        for (_, name, arguments) in inherited {
            let mut parameters = vec![required("self", self.tables.shape(Shape::Object(ty)))];
            for argument in *arguments {
                let (name, shape) = match argument {
                    Key => ("key", key),
                    Item => ("item", item),
                    Entries => ("entries", self.tables.map(Basic::Dict, key, item)),
                    Items => ("items", self.tables.collection(Basic::List, item)),
                };
                parameters.push(Parameter { passing: Passing::ByPosition, ..required(name, shape) });
            }
            let method = self.tables.add_callable(Callable {
                symbol: symbol("", name),
                kind: CallKind::Method,
                parameters,
                changes_state: true,
                ..Callable::default()
            });
            self.tables.type_mut(ty).methods.push(method);
        }
    }

    fn held_shape(&mut self, class: ClassId, takers: &[(&str, usize)]) -> ShapeId {
        let facts = self.facts;
        let parameter = takers.iter().find_map(|&(name, index)| {
            let function = facts.member(class, name)?.function;
            facts.functions[function].parameters.get(index).map(|_| (function, index))
        });
        match parameter {
            Some(parameter) => self.parameter_shape(parameter),
            None => self.tables.unknown(),
        }
    }
}
