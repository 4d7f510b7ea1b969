//! Lazy initialisation: the fields that a test may assign on a new object.
//!
//! They are the links between nodes, and all the fields of a class that is plain data or has an invariant. Assigning any
//! other could make a state that the class's own methods never do.

use pathcomb_jvm_class::{Access, Definition, Instruction, JavaType, Member};
use pathcomb_jvm_script::{Action, Operation, Role};

use super::flow::{Relation, Root, Use};
use super::invocation::{Input, Invocation, Taker};
use super::library::Method;
use super::makers::Makers;
use super::usage::Null;

/// How many fields away a link may lead back to its class.
const LINK_DEPTH: u32 = 2;

impl Makers<'_> {
    /// Gives a constructor its assignable fields and the user's initialiser.
    pub(super) fn complete(&self, mut construction: Invocation) -> Invocation {
        let (Some(constructor), Some(ty)) = (construction.method.clone(), construction.gives.clone()) else {
            return construction;
        };
        let (library, class) = (self.library, &constructor.class);
        if class.is_platform || construction.operation.action != Action::Construct {
            return construction;
        }
        let initialiser = self.conventions.initialiser(library, &class.name);
        construction.finish =
            initialiser.map(|it| Operation { action: Action::Call, member: it.member.clone() });
        // With an initialiser, the user says which fields are inputs.
        let is_open = construction.finish.is_none();
        let is_data = self.conventions.invariant(library, &class.name).is_some() || self.is_plain_data(&ty);
        let mut assigned = Vec::new();
        for ancestor in library.ancestors(&ty) {
            let Some(owner) = library.class_of(&ancestor).filter(|it| !it.is_platform) else { continue };
            let scope = library.scope(&owner, &ancestor);
            for field in owner.fields.iter().filter(|it| !it.is_static()) {
                let Some(field_type) = owner.type_of(field).map(|it| it.resolve(&scope)) else { continue };
                let is_link = self.leads_to(&field_type, &class.name, LINK_DEPTH);
                let is_node = self.leads_to(&field_type, &class.name, 1)
                    && library.class_of(&field_type).is_some_and(|it| !it.is_abstract());
                let is_hidden = assigned.iter().any(|it: &Input| *it.name == *field.member.name);
                let may_assign = is_open
                    && (is_link || is_data)
                    && !is_hidden
                    && !field.access.has(Access::FINAL | Access::PROTECTED)
                    && library.can_use(&owner, field)
                    && library.can_name(&field_type);
                if let Some(index) = self.operand_kept_in(&constructor, field) {
                    let input = &mut construction.inputs[index - 1];
                    input.is_link |= is_node;
                    let is_untouched = may_assign && is_only_stored(&constructor, index, field);
                    input.stored_as = is_untouched.then(|| field.member.name.to_string());
                } else if may_assign {
                    let is_set = self.sets(&constructor, &field.member, 3);
                    // What a constructor computes, such as a sentinel, is not ours to replace.
                    if is_data || !is_set {
                        let is_optional = is_set
                            || is_link
                            || matches!(field_type, JavaType::Primitive(_))
                            || self.usages.field(&field.member).null != Null::Unforeseen;
                        assigned.push(Input {
                            is_optional,
                            is_link: is_node,
                            ..assignment(field, field_type)
                        });
                    }
                }
            }
        }
        construction.inputs.extend(assigned);
        construction
    }

    /// No method but a setter changes its instances.
    fn is_plain_data(&self, ty: &JavaType) -> bool {
        let is_setter = |method: &Method| {
            method.code.as_ref().is_some_and(|code| {
                use Instruction::{Load, Put, Return};
                matches!(code.instructions[..], [Load(..), Load(..), Put { .. }, Return(_)])
            })
        };
        let is_harmless = |method: &Method| is_setter(method) || !self.usages.operand(method, 0).is_changed;
        self.library.methods(ty).iter().all(|(method, _)| is_harmless(method))
    }

    /// Whether a field of the type refers to an instance of the class, by itself or through more fields.
    fn leads_to(&self, ty: &JavaType, class: &str, depth: u32) -> bool {
        let Some(other) = self.library.class_of(ty).filter(|it| !it.is_platform && !it.is_enum()) else {
            return false;
        };
        let fields = other.fields.iter().filter(|field| !field.is_static() && !field.is_synthetic());
        let mut types = fields.filter_map(|field| JavaType::parse(&field.member.descriptor).ok());
        self.library.is_subclass(class, &other.name)
            || depth > 1 && types.any(|ty| self.leads_to(&ty, class, depth - 1))
    }

    /// The operand that the constructor assigns to the field, where that is plain to see.
    fn operand_kept_in(&self, constructor: &Method, field: &Definition) -> Option<usize> {
        let is_it = |member: &Member| self.library.field(member) == field.member;
        let reference =
            self.usages.facts(constructor).iter().find_map(|fact| match (&fact.what, fact.root) {
                (Use::Stored(member), Root::Operand(index @ 1..))
                    if fact.relation == Relation::Itself && is_it(member) =>
                {
                    Some(index)
                }
                _ => None,
            });
        reference.or_else(|| {
            constructor.code.as_ref()?.instructions.windows(2).find_map(|pair| match pair {
                [Instruction::Load(_, slot), Instruction::Put { field, .. }] if is_it(field) => {
                    slots(constructor).iter().position(|it| it == slot).map(|index| index + 1)
                }
                _ => None,
            })
        })
    }

    /// Whether the method, or one of the class's that it calls, assigns anything but null to the field.
    fn sets(&self, method: &Method, field: &Member, depth: u32) -> bool {
        let null = Instruction::Push(pathcomb_jvm_class::Literal::Null);
        let is_set = |pair: &[Instruction]| {
            matches!(&pair[1], Instruction::Put { field: it, .. } if self.library.field(it) == *field)
                && pair[0] != null
        };
        let is_own = |callee: &&Member| self.library.is_subclass(&method.class.name, &callee.class);
        let mut callees = method.callees().filter(is_own).filter_map(|callee| self.library.method(callee));
        method.code.iter().flat_map(|code| code.instructions.windows(2)).any(is_set)
            || depth > 0 && callees.any(|callee| self.sets(&callee, field, depth - 1))
    }
}

fn assignment(field: &Definition, ty: JavaType) -> Input {
    let put = Role::Applied(Operation { action: Action::Put, member: field.member.clone() });
    let name = &field.member.name;
    Input {
        stored_as: Some(name.to_string()),
        ..Input::new(name, ty, put, Taker::Field(field.member.clone()))
    }
}

fn parameters(method: &Method) -> Vec<JavaType> {
    pathcomb_jvm_class::Signature::parse(&method.member.descriptor)
        .map(|it| it.parameters)
        .unwrap_or_default()
}

/// The local variable of each of a constructor's parameters.
fn slots(constructor: &Method) -> Vec<u16> {
    let widths = parameters(constructor).into_iter().map(|ty| ty.kind().slots() as u16);
    widths
        .scan(1, |next: &mut u16, width| Some(std::mem::replace(next, next.saturating_add(width))))
        .collect()
}

/// Whether the constructor loads the operand just once, and it has the field's own type.
fn is_only_stored(constructor: &Method, operand: usize, field: &Definition) -> bool {
    let slot = slots(constructor)[operand - 1];
    let instructions = constructor.code.iter().flat_map(|code| &code.instructions);
    instructions.filter(|it| matches!(it, Instruction::Load(_, loaded) if *loaded == slot)).count() == 1
        && parameters(constructor)[operand - 1].descriptor() == *field.member.descriptor
}
