//! Gives terms to the values that the runtime has looked at.

use pathcomb_jvm_class::{Kind, Primitive};
use pathcomb_jvm_script::Outlook;
use pathcomb_model::SeenText;
use pathcomb_term::{Sort, Term};

use super::calls::Request;
use super::{Flow, Follower, Stop};
use crate::glance::Hop;
use crate::log::tag;
use crate::models::{library, text};
use crate::sight::Viewed;
use crate::{Aftermath, Concrete, Contents, Form, ObjectId, Read, Shadow, Sight, Value};

/// The index under which the log has the call of a getter.
const GETTER_INDEX: usize = (1 << 16) - 1;
/// A longer text gets no terms.
const MAX_UNITS: usize = 1_024;

/// The values that the readings of a call start from.
pub(super) struct Roots {
    pub has_receiver: bool,
    pub arguments: Vec<Value>,
    pub result: Option<Value>,
}

impl Follower<'_> {
    /// Takes the glances that were recorded at this point of the log, around a call of a method with this name.
    pub(super) fn glance(&mut self, method: &str, is_after: bool, roots: &Roots) -> Flow {
        let now = Some(self.log.position());
        // Those of other threads, and of methods that are not followed, stay without terms.
        while let Some(next) = self.glances.get_mut(self.glanced).filter(|next| next.position <= now) {
            let is_here = next.position == now && next.is_after == is_after && next.method == method;
            if next.position == now && !is_here && (is_after || !next.is_after) {
                break;
            }
            next.step = self.machine.steps();
            let (at, mut readings) = (self.glanced, std::mem::take(&mut next.readings));
            let traced =
                readings.iter_mut().flatten().filter(|_| is_here).try_for_each(|it| self.trace(it, roots));
            (self.glances[at].readings, self.glanced) = (readings, at + 1);
            traced?;
        }
        Ok(())
    }

    fn trace(&mut self, read: &mut Read, roots: &Roots) -> Flow {
        let mut believed = match usize::try_from(read.root) {
            Ok(index) => roots.arguments.get(index + usize::from(roots.has_receiver)).cloned(),
            Err(_) if read.root == Read::RESULT => roots.result.clone(),
            Err(_) => None,
        };
        let actual = self.concrete(&read.value);
        for (owner, hop) in &mut read.steps {
            let owner = self.log.object(*owner);
            believed = match hop {
                Hop::Field(name) => owner.and_then(|owner| self.machine.field(owner, name)).cloned(),
                Hop::Static(field) => Some(self.read_static(field, actual)),
                Hop::Item(index) => match believed.map(|text| text.shadow) {
                    Some(Shadow::Text(text)) => {
                        let unit = text.unit(&mut self.machine.arena, *index);
                        Some(Value { concrete: actual, shadow: Shadow::int(unit) })
                    }
                    _ => owner.and_then(|owner| self.item(owner, *index, actual)),
                },
                Hop::Length(whole) => {
                    self.look(whole, believed)?;
                    let length = match &whole.form {
                        Form::Text(text) => text.terms.as_ref().map(|terms| terms.0),
                        Form::Items { length_term, .. } => *length_term,
                        _ => None,
                    };
                    length.map(|length| Value { concrete: actual, shadow: Shadow::int(length) })
                }
            };
        }
        self.look(&mut read.value, believed)
    }

    /// The getters that the runtime has called are followed, so their branches join the path.
    pub(super) fn look_around(&mut self, left: &mut Aftermath, outlook: &Outlook, values: &[Value]) -> Flow {
        if !left.printed.is_empty() && self.may_have_printed_inputs {
            self.machine.lose("what is printed");
        }
        self.look(&mut left.result, values.get(outlook.result.0).cloned())?;
        for (sight, (_, root)) in left.roots.iter_mut().zip(&outlook.roots) {
            self.look(sight, values.get(root.0).cloned())?;
        }
        self.look(&mut left.statics, None)
    }

    /// An object that the log lacks counts as null, which has no shadow either.
    fn concrete(&self, sight: &Sight) -> Concrete {
        match (self.log.object(sight.number), &sight.form) {
            (Some(id), _) => Concrete::Object(id),
            (None, Form::Scalar(_, number, _)) => *number,
            (None, _) => Concrete::Null,
        }
    }

    fn item(&mut self, owner: ObjectId, index: usize, actual: Concrete) -> Option<Value> {
        if self.machine.class(owner).starts_with('[') {
            let is_primitive = self.machine.component(owner).is_some();
            let actual = if is_primitive { self.machine.unboxed(actual) } else { actual };
            return Some(self.machine.element(owner, index, actual));
        }
        library::held(&self.machine, owner)?.entries.into_iter().nth(index).map(|entry| entry.0)
    }

    fn look(&mut self, sight: &mut Sight, believed: Option<Value>) -> Flow {
        let actual = self.concrete(sight);
        let value = believed.map_or_else(|| self.machine.value(actual), |it| self.machine.carry(actual, &it));
        match &mut sight.form {
            Form::Scalar(primitive, _, term) => *term = self.number(&value, *primitive),
            Form::Integer(_, term) if value.is_symbolic() => *term = self.machine.int(&value),
            Form::Text(text) => text.terms = self.text(&value, &text.units),
            Form::Items { kind, length, length_term, items, .. } => {
                if let Some(id) = value.object() {
                    *length_term = self.items(id, kind == "Map", *length, items)?;
                }
            }
            Form::Object(_, views) => {
                views.iter_mut().try_for_each(|view| self.view(value.object(), view))?
            }
            _ => {}
        }
        Ok(())
    }

    fn number(&mut self, value: &Value, primitive: Primitive) -> Option<Term> {
        let machine = &mut self.machine;
        match primitive {
            _ if !value.is_symbolic() || !machine.agrees(&value.shadow, value.concrete) => None,
            Primitive::Boolean => machine.condition(value),
            Primitive::Float => machine.float(value).map(|term| machine.arena.convert(term, Sort::Float64)),
            Primitive::Double => machine.float(value),
            _ => machine.int(value),
        }
    }

    fn text(&mut self, value: &Value, units: &[u32]) -> Option<(Term, Vec<Term>)> {
        let machine = &mut self.machine;
        let text = text::sequence(machine, value, &Contents::Unknown)?;
        let length = text.len().term();
        if units.len() > MAX_UNITS || machine.evaluate_int(length) != Some(units.len() as i64) {
            machine.lose("a look at a long text");
            return None;
        }
        let count = SeenText::window(units.len()).min(text.capacity().unwrap_or(usize::MAX));
        Some((length, (0..count).map(|index| text.unit(&mut machine.arena, index)).collect()))
    }

    /// Gives the term of the length.
    fn items(
        &mut self,
        id: ObjectId,
        is_map: bool,
        length: usize,
        items: &mut [Sight],
    ) -> Flow<Option<Term>> {
        let length_term = if self.machine.class(id).starts_with('[') {
            for (index, item) in items.iter_mut().enumerate() {
                let believed = self.item(id, index, self.concrete(item));
                self.look(item, believed)?;
            }
            let length = self.machine.array_length(id);
            self.number(&length, Primitive::Int)
        } else {
            if !pathcomb_jvm_class::is_platform(self.machine.class(id)) {
                self.machine.lose("a look into a collection that is not the JDK's");
            }
            let mut held = library::held(&self.machine, id).unwrap_or_default();
            for entry in items.chunks_mut(1 + usize::from(is_map)) {
                let key = self.machine.unboxed(self.concrete(&entry[0]));
                let found = held.entries.iter().position(|it| self.machine.unboxed(it.0.concrete) == key);
                let (key, value) = found.map(|at| held.entries.remove(at)).unzip();
                entry
                    .iter_mut()
                    .zip([key, value])
                    .try_for_each(|(part, believed)| self.look(part, believed))?;
            }
            held.size
        };
        Ok(length_term.filter(|&term| self.machine.evaluate_int(term) == Some(length as i64)))
    }

    fn view(&mut self, owner: Option<ObjectId>, view: &mut Viewed) -> Flow {
        let believed = if view.is_called {
            let arguments = vec![self.logged(Kind::Reference)?.into()];
            let request = Request {
                method: &view.member,
                has_receiver: true,
                arguments,
                constants: &[],
                has_result: true,
                index: GETTER_INDEX,
                is_for_message: false,
            };
            match self.call(request) {
                Err(Stop::Thrown) if self.log.peek() == Some(tag::ESCAPED) => return Ok(self.log.skip(0)?),
                result => result?,
            }
        } else {
            match owner {
                Some(owner) => self.machine.field(owner, &view.member.name).cloned(),
                None => Some(self.read_static(&view.member, self.concrete(&view.value))),
            }
        };
        self.look(&mut view.value, believed)
    }
}
