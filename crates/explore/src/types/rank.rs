//! Ranks the language's and the project's types against a protocol.

use std::sync::Arc;

use pathcomb_model::{ConstantId, Family, Hop, Origin, Shape, ShapeId, SlotId, Type, TypeId, Usage};

use super::Protocol;
use super::slot::Part;
use crate::inputs::Space;

/// Containers are not guessed deeper than this.
const MAX_DEPTH: u32 = 5;
const MAX_TYPES: usize = 6;
/// What each member that a type lacks multiplies its score by. It is not zero, as another path may have used it.
const LACKING: f32 = 0.03;
/// The least prior of a type that the code tests for.
const TESTED: f32 = 0.3;

pub(super) struct Proposal {
    pub shape: ShapeId,
    pub prior: f32,
    pub is_named: bool,
}

impl Space {
    /// The shapes worth trying for a slot. The best has a prior of 1.
    pub(super) fn propose(&mut self, slot: SlotId) -> Vec<Proposal> {
        let protocol = self.slots[slot.index()].protocol.clone();
        let is_deep = self.slots[slot.index()].depth >= MAX_DEPTH;
        let is_tested = |ty: TypeId| protocol.usages.contains(&Usage::Tested(ty));
        let allowed = self.types().filter(|(_, ty)| !(is_deep && has_parts(ty.family)));
        let scored: Vec<(TypeId, f32, i32)> =
            allowed.map(|(id, ty)| (id, self.score(id, ty, &protocol), lacking(ty, &protocol))).collect();
        // However rare, a type with all the members beats one without, unless the code treats types differently.
        let dispatches = self.types().any(|(id, ty)| ty.family != Family::Null && is_tested(id));
        let complete = scored.iter().filter(|&&(_, score, lacks)| lacks == 0 && score > 0.0 && !dispatches);
        let ceiling = complete.map(|&(_, score, _)| score).reduce(f32::max).unwrap_or(f32::INFINITY);
        let discount =
            |(id, score, lacks): (TypeId, f32, i32)| (id, score.min(ceiling) * LACKING.powi(lacks.min(12)));
        let mut ranking: Vec<(TypeId, f32)> = scored.into_iter().map(discount).collect();
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        let best = ranking.first().map_or(1.0, |&(_, score)| score.max(f32::MIN_POSITIVE));
        let mut proposals = Vec::new();
        for (place, (ty, score)) in ranking.into_iter().enumerate() {
            let prior = if is_tested(ty) { TESTED.max(score / best) } else { score / best };
            if is_tested(ty) || place < MAX_TYPES && prior >= 0.02 {
                for (shape, share) in self.shapes_of(ty, slot, &protocol) {
                    proposals.push(Proposal {
                        shape: self.intern(shape),
                        prior: prior * share,
                        is_named: is_tested(ty),
                    });
                }
            }
        }
        if proposals.is_empty() {
            proposals.push(Proposal { shape: self.intern(Shape::Int), prior: 1.0, is_named: false });
        }
        proposals
    }

    /// How well a type suits what is known, apart from its own members.
    fn score(&self, id: TypeId, ty: &Type, protocol: &Protocol) -> f32 {
        // Operators mostly give a value of their operand's type.
        let derived = protocol.parts.get(&Hop::Derived).map_or(0, |derived| lacking(ty, derived));
        let met = protocol.met();
        let meeting = if met.contains(&id) && ty.family != Family::Null {
            8.0
        } else if ty.family == Family::Int
            && met.iter().any(|&other| self.family(other) == Some(Family::Float))
        {
            3.0
        } else {
            1.0
        };
        let is_tested = protocol.usages.contains(&Usage::Tested(id)) && ty.family != Family::Null;
        let commonness = self.commonness(id, ty, protocol);
        let commonness = if is_tested { 6.0 + commonness } else { commonness };
        commonness * meeting * 0.1f32.powi(derived.min(3))
    }

    /// How likely a type is, given that it has all the members.
    fn commonness(&self, id: TypeId, ty: &Type, protocol: &Protocol) -> f32 {
        let is_used = !protocol.usages.is_empty();
        let has_attributes = protocol.has(|hop| matches!(hop, Hop::Attribute(_)));
        let is_named = protocol.has(|hop| matches!(hop, Hop::Named(_)));
        let is_unpacked = protocol.usages.iter().any(|usage| matches!(usage, Usage::Unpacked(_)));
        let is_called = protocol.usages.iter().any(|usage| matches!(usage, Usage::Called(_)));
        let keys = protocol.gather(|hop| *hop == Hop::Key);
        let items = protocol.gather(|hop| matches!(hop, Hop::Element | Hop::Item | Hop::Position(_)));
        let meets =
            |protocol: &Protocol, family| protocol.met().iter().any(|&ty| self.family(ty) == Some(family));
        let is_indexed = meets(&keys, Family::Int) || protocol.has(|hop| matches!(hop, Hop::Position(_)));
        let is_keyed = is_named || meets(&keys, Family::Text);
        let holds_text = meets(&items, Family::Text)
            || self.primary(Family::Int).is_some_and(|int| {
                items.members().any(|name| !self.ty(int).members.contains(name))
                    && items.members().all(|name| ty.members.contains(name))
            }) && !items
                .has(|hop| matches!(hop, Hop::Element | Hop::Item | Hop::Position(_) | Hop::Named(_)));
        let base = match ty.family {
            Family::Int => 1.0,
            _ if !is_used => 0.0,
            Family::Null => 0.0,
            Family::Bool => 0.01,
            Family::Float => 0.12,
            Family::Text | Family::Bytes if is_named || is_unpacked => 0.005,
            Family::Text if holds_text || has_attributes => 0.7,
            Family::Text if items.members().next().is_some() => 0.01,
            Family::Text => 0.15,
            Family::Bytes => 0.015,
            Family::Sequence | Family::Tuple if is_keyed => 0.01,
            Family::Tuple if is_unpacked => 2.0,
            Family::Tuple => 0.015,
            Family::Sequence if protocol.parts.is_empty() => 0.1,
            Family::Sequence => 0.6,
            Family::Set if has_attributes => 0.1,
            Family::Set => 0.03,
            Family::Map if is_keyed => 1.0,
            Family::Map if is_indexed => 0.15,
            Family::Map if protocol.has(|hop| matches!(hop, Hop::Key | Hop::Item)) => 0.55,
            Family::Map if has_attributes => 0.3,
            Family::Map => 0.02,
            Family::Function if is_called => 0.5,
            Family::Function => 0.005,
            Family::Namespace if has_attributes => 0.000_5,
            Family::Namespace => 0.0,
            Family::Object if self.makers(id).is_empty() => 0.0,
            Family::Object | Family::Enumeration if has_attributes && ty.origin == Origin::Project => 0.9,
            Family::Object | Family::Enumeration if has_attributes => 0.02,
            Family::Object | Family::Enumeration if protocol.parts.is_empty() => 0.015,
            Family::Object | Family::Enumeration => 0.12,
        };
        let is_usual =
            matches!(ty.family, Family::Object | Family::Enumeration) || self.primary(ty.family) == Some(id);
        if is_usual { base } else { base * 0.018 }
    }

    /// The shapes of a type that suit the protocol, each with its share of the type's prior.
    fn shapes_of(&mut self, ty: TypeId, slot: SlotId, protocol: &Protocol) -> Vec<(Shape, f32)> {
        let constants = |space: &Space, wanted: &dyn Fn(Option<u32>) -> bool| -> Vec<ConstantId> {
            let all = space.program.constants.iter().enumerate();
            all.filter(|(_, found)| found.ty == ty && wanted(found.arity))
                .map(|(index, _)| ConstantId::at(index))
                .collect()
        };
        let choice_of = |space: &mut Space, constants: Vec<ConstantId>| {
            let shapes: Vec<ShapeId> =
                constants.into_iter().map(|constant| space.intern(Shape::Constant(constant))).collect();
            (!shapes.is_empty()).then_some((Shape::Choice(shapes), 1.0))
        };
        match self.ty(ty).family {
            Family::Null => self.null.map(|null| (Shape::Constant(null), 1.0)).into_iter().collect(),
            Family::Bool => vec![(Shape::Bool, 1.0)],
            Family::Int => vec![(Shape::Int, 1.0)],
            Family::Float => vec![(Shape::Float, 1.0)],
            Family::Text => vec![(Shape::Text(ty), 1.0)],
            Family::Bytes => vec![(Shape::Bytes(ty), 1.0)],
            Family::Object if self.makers(ty).is_empty() => Vec::new(),
            Family::Object => vec![(Shape::Object(ty), 1.0)],
            Family::Enumeration => choice_of(self, constants(self, &|_| true)).into_iter().collect(),
            Family::Sequence | Family::Tuple => self.sequence_shapes(ty, slot, protocol),
            Family::Set => {
                vec![(Shape::Collection { ty, element: self.part(slot, Part::Keys, protocol) }, 1.0)]
            }
            Family::Map => {
                let (key, value) =
                    (self.part(slot, Part::Keys, protocol), self.part(slot, Part::Values, protocol));
                let named: Vec<Hop> =
                    protocol.parts.keys().filter(|hop| matches!(hop, Hop::Named(_))).cloned().collect();
                let open = (Shape::Map { ty, key, value }, if named.is_empty() { 1.0 } else { 0.15 });
                let fixed = (!named.is_empty()).then(|| (self.record(ty, slot, protocol, named), 1.0));
                fixed.into_iter().chain([open]).collect()
            }
            Family::Namespace => {
                let attributes = protocol.parts.keys().filter(|hop| matches!(hop, Hop::Attribute(_)));
                vec![(self.record(ty, slot, protocol, attributes.cloned().collect()), 1.0)]
            }
            Family::Function => {
                let is_called_with = |count: u32| protocol.usages.contains(&Usage::Called(count));
                let is_called = protocol.usages.iter().any(|usage| matches!(usage, Usage::Called(_)));
                let ready = constants(self, &|arity| !is_called || arity.is_none_or(is_called_with));
                // Only a function with a fixed result can be made to give what the code goes on to ask of it.
                let is_demanding = protocol.gather(|hop| *hop == Hop::Result).has(|hop| *hop != Hop::Derived);
                let fixed = (
                    self.record(ty, slot, protocol, vec![Hop::Result]),
                    if is_demanding { 1.0 } else { 0.7 },
                );
                let ready =
                    choice_of(self, ready).map(|(shape, _)| (shape, if is_demanding { 0.5 } else { 1.0 }));
                ready.into_iter().chain([fixed]).collect()
            }
        }
    }

    fn sequence_shapes(&mut self, ty: TypeId, slot: SlotId, protocol: &Protocol) -> Vec<(Shape, f32)> {
        let mut counts: Vec<u32> = (protocol.usages.iter())
            .filter_map(|usage| if let Usage::Unpacked(count) = usage { Some(*count) } else { None })
            .collect();
        let is_unpacked = !counts.is_empty();
        let is_open = protocol.has(|hop| matches!(hop, Hop::Element | Hop::Item | Hop::Key));
        let last = protocol
            .parts
            .keys()
            .filter_map(|hop| if let Hop::Position(at) = hop { Some(*at) } else { None })
            .max();
        if let Some(last @ 1..) = last.filter(|_| !is_unpacked && !is_open) {
            counts.push(last + 1);
        }
        let open_share = if is_unpacked {
            0.03
        } else if counts.is_empty() {
            1.0
        } else {
            0.4
        };
        let mut shapes: Vec<(Shape, f32)> = (counts.into_iter())
            .map(|count| (self.record(ty, slot, protocol, (0..count).map(Hop::Position).collect()), 1.0))
            .collect();
        shapes.push((Shape::Collection { ty, element: self.part(slot, Part::Items, protocol) }, open_share));
        shapes
    }

    fn record(&mut self, ty: TypeId, slot: SlotId, protocol: &Protocol, hops: Vec<Hop>) -> Shape {
        let names: Arc<[String]> = (hops.iter())
            .filter_map(|hop| {
                if let Hop::Named(name) | Hop::Attribute(name) = hop { Some(name.clone()) } else { None }
            })
            .collect();
        let fields = hops.into_iter().map(|hop| self.part(slot, Part::Field(hop), protocol)).collect();
        Shape::Record { ty, names, fields }
    }

    /// The unknown for a part of the slot's values, told all that the protocol says about that part.
    fn part(&mut self, slot: SlotId, part: Part, protocol: &Protocol) -> ShapeId {
        let mut evidence = protocol.gather(|hop| match &part {
            Part::Items => matches!(hop, Hop::Element | Hop::Item | Hop::Position(_)),
            Part::Keys => matches!(hop, Hop::Element | Hop::Key),
            Part::Values => matches!(hop, Hop::Item | Hop::Position(_) | Hop::Named(_)),
            Part::Field(field) => hop == field,
        });
        if part == Part::Keys && protocol.has(|hop| matches!(hop, Hop::Named(_))) {
            evidence.usages.extend(self.primary(Family::Text).map(Usage::Meets));
        }
        let shape = self.slots[slot.index()].parts.get(&part).copied().unwrap_or_else(|| {
            let shape = self.new_unknown(self.slots[slot.index()].depth + 1);
            self.slots[slot.index()].parts.insert(part, shape);
            shape
        });
        if let Some(inner) = self.slot_of(shape) {
            self.inform(inner, &evidence);
        }
        shape
    }

    fn family(&self, ty: TypeId) -> Option<Family> {
        self.program.types.get(ty.index()).map(|ty| ty.family)
    }
}

fn has_parts(family: Family) -> bool {
    matches!(
        family,
        Family::Sequence | Family::Tuple | Family::Set | Family::Map | Family::Namespace | Family::Function
    )
}

/// How many of the members in use a type does not have.
fn lacking(ty: &Type, protocol: &Protocol) -> i32 {
    let can_be_given = |name: &str| {
        ty.family == Family::Namespace && protocol.parts.contains_key(&Hop::Attribute(name.to_owned()))
    };
    protocol.members().filter(|&name| !ty.members.contains(name) && !can_be_given(name)).count() as i32
}
