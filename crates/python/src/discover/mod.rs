//! From the facts about an imported module to a [`Program`].
//!
//! `_pathcomb.discover` reports the facts from inside the user's interpreter. Every decision is made here.
//!
//! A user can keep inputs out of the search in two ways:
//! - A function `f_precondition` beside `f`, with the same parameters, says whether arguments are valid. So does a
//!   method `m_precondition` beside `m`, and a function `C_precondition` for the constructor of `C`.
//! - A method named `invariant`, `_invariant`, `__invariant__`, `rep_ok` or `_rep_ok`, which takes no argument and
//!   returns a value, says whether an instance is valid.

mod annotations;
mod attributes;
mod callables;
mod calls;
mod classes;
mod closures;
mod effects;
mod examples;
mod facts;
mod flows;
mod inherited;
mod keywords;
mod library;
mod nodes;
mod scopes;
mod syntax;
mod tables;
mod targets;
#[cfg(test)]
mod tests;
mod values;

use std::collections::{BTreeSet, HashMap};

use pathcomb_model::{
    Call, CallId, CallableId, Case, ConstantId, FrontEndError, Point, Program, Routine, RoutineId, ShapeId,
    Site, Value,
};

use callables::Callee;
use calls::Calls;
use facts::{Facts, Form, FunctionId, ParameterId, is_private};
use flows::Flows;
use library::Sort;
use tables::{Basic, Tables};

/// Starts what is sent in place of the facts when the user has something to mend. The file's name goes there.
const REFUSAL: char = '!';
const MOST_SEEDS: usize = 24;
/// How many of the module's own functions are offered as values.
const MOST_FUNCTION_CONSTANTS: usize = 8;
/// How many statements such a function may have.
const SIMPLE_FUNCTION: usize = 4;

/// What the rewriter knows about the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// As the user named it.
    pub file: String,
    pub sites: Vec<Site>,
    /// Named `f` or `Class.method`, with the line of their `def`. Their `calls` are filled in here.
    pub routines: Vec<Routine>,
    pub covered_on_load: Vec<Point>,
}

/// Describes the file. `selection` is what the user wrote after `::`, and changes only which targets there are.
pub fn program(facts: &str, outline: Outline, selection: Option<&str>) -> Result<Program, FrontEndError> {
    if let Some(refusal) = facts.strip_prefix(REFUSAL) {
        return Err(FrontEndError::Setup(format!("{}{refusal}", outline.file)));
    }
    let facts: Facts = serde_json::from_str(facts).map_err(|error| {
        FrontEndError::Internal(format!("the facts about {} cannot be read: {error}", outline.file))
    })?;
    let mut builder = Builder::new(&facts, outline);
    builder.link_routines();
    builder.add_types();
    builder.add_function_constants();
    let candidates = builder.candidates();
    let examples = builder.examples();
    builder.spread_suggestions();
    builder.complete_types();
    builder.select(candidates, selection)?;
    builder.add_seeds(examples);
    builder.tables.program.literals = builder.literals();

    let mut program = builder.tables.program;
    for routine in &mut program.routines {
        routine.calls.sort();
        routine.calls.dedup();
    }
    (program.subjects, program.possible_subjects) = (facts.subjects, facts.possible_subjects);
    add_digests(&mut program.routines, &facts.digests);
    Ok(program)
}

/// The names of a routine's callees count too, since adding or removing an override changes no other code.
fn add_digests(routines: &mut [Routine], digests: &[(u32, u64)]) {
    let by_line: HashMap<u32, u64> = digests.iter().copied().collect();
    for index in 0..routines.len() {
        let Some(&own) = by_line.get(&routines[index].line).or(by_line.get(&0)) else { return };
        let callees: BTreeSet<&str> =
            routines[index].calls.iter().map(|id| &*routines[id.index()].name).collect();
        let bytes = callees.into_iter().flat_map(|name| name.bytes().chain([0]));
        routines[index].digest = Some(bytes.map(u64::from).fold(own, pathcomb_term::mix));
    }
}

struct Builder<'f> {
    facts: &'f Facts,
    flows: Flows,
    calls: Calls,
    /// For each definition.
    changes_state: Vec<bool>,
    /// The function whose expected results the module lists.
    oracle: Option<FunctionId>,

    tables: Tables,
    /// How many routines came from the rewriter.
    written_routines: usize,
    /// For each definition.
    routines: Vec<Option<RoutineId>>,
    /// How many types have their members, makers and methods.
    completed_types: usize,
    callables: HashMap<Callee, CallableId>,
    parameter_shapes: HashMap<ParameterId, ShapeId>,
    /// The unknown type of each group of parameters without annotations.
    slots: HashMap<ParameterId, ShapeId>,
    /// The shape of each type variable, by the function that it belongs to, if any, and its name.
    variables: HashMap<(Option<FunctionId>, String), ShapeId>,
    /// What annotations such as `Node[int]` put in place of the variables of classes.
    arguments_of_variables: Vec<(String, ShapeId)>,
    /// The constants that stand for the values in `Literal` annotations.
    literal_constants: HashMap<Value, ConstantId>,
    /// The shape of each kind of `defaultdict`, and that of its entries.
    default_dicts: Vec<(ShapeId, ShapeId)>,
    /// The calls of makers in the examples.
    constructions: Vec<(CallableId, Vec<Value>)>,
}

impl<'f> Builder<'f> {
    fn new(facts: &'f Facts, outline: Outline) -> Builder<'f> {
        let Outline { file, sites, routines, covered_on_load } = outline;
        let mut tables = Tables::new(facts);
        let written_routines = routines.len();
        tables.program = Program { file, sites, routines, covered_on_load, ..tables.program };
        let calls = Calls::new(facts);
        Builder {
            facts,
            flows: Flows::new(facts),
            changes_state: effects::changes_state(facts, &calls),
            calls,
            oracle: targets::function_with_oracle(facts),
            tables,
            written_routines,
            routines: Vec::new(),
            completed_types: 0,
            callables: HashMap::new(),
            parameter_shapes: HashMap::new(),
            slots: HashMap::new(),
            variables: HashMap::new(),
            arguments_of_variables: Vec::new(),
            literal_constants: HashMap::new(),
            default_dicts: Vec::new(),
            constructions: Vec::new(),
        }
    }

    fn add_types(&mut self) {
        let facts = self.facts;
        library::ready_made(facts, &mut self.tables, None, Sort::Any);
        library::add_types(facts, &mut self.tables);
        for class in facts.own_classes() {
            self.type_for(class);
        }
        self.complete_types();
    }

    /// Offers the project's classes and simple functions wherever something is to be called.
    fn add_function_constants(&mut self) {
        let facts = self.facts;
        for class in facts.own_classes() {
            if facts.classes[class].form == Form::Plain && !is_private(&facts.classes[class].name) {
                self.class_constant(class);
            }
        }
        let simple: Vec<_> = (facts.global_functions())
            .filter(|(name, function)| {
                let details = &facts.functions[*function];
                !is_private(&name.expression)
                    && !self.is_precondition(*function)
                    && (1..=2).contains(&details.required_arguments())
                    && details.definition.is_some_and(|definition| !self.changes_state[definition])
                    && facts.body(*function).is_some_and(|body| body.statements.len() <= SIMPLE_FUNCTION)
            })
            .take(MOST_FUNCTION_CONSTANTS)
            .collect();
        for (name, function) in simple {
            self.tables.constant(
                name,
                Basic::Function.ty(),
                Some(facts.functions[function].required_arguments()),
            );
        }
    }

    /// Lets what is known about one parameter inform those that it is passed to, comes from or is stored with.
    fn spread_suggestions(&mut self) {
        let pairs = [self.flows.passed.clone(), self.flows.stored.clone()].concat();
        let shapes: Vec<_> = pairs
            .into_iter()
            .map(|(from, to)| (self.parameter_shape(from), self.parameter_shape(to)))
            .collect();
        let backward = shapes.iter().rev().chain(&shapes).copied();
        for (shape, likely) in backward.chain(shapes.iter().map(|&(from, to)| (to, from))) {
            self.tables.suggest(shape, likely);
        }
        for (name, likely) in std::mem::take(&mut self.arguments_of_variables) {
            if let Some(&shape) = self.variables.get(&(None, name)) {
                self.tables.suggest(shape, likely);
            }
        }
    }

    fn add_seeds(&mut self, mut examples: Vec<Case>) {
        let alone =
            self.constructions.drain(..).filter(|(_, arguments)| !arguments.iter().any(examples::has_alias));
        examples.extend(
            alone.map(|(callee, arguments)| Case { calls: vec![Call { id: CallId(0), callee, arguments }] }),
        );
        for target in &mut self.tables.program.targets {
            let aimed = examples
                .iter()
                .filter(|case| case.calls.last().is_some_and(|call| call.callee == target.callable));
            for case in aimed {
                let same = |seed: &Case| {
                    seed.calls
                        .iter()
                        .map(|call| &call.arguments)
                        .eq(case.calls.iter().map(|call| &call.arguments))
                };
                if target.seeds.len() < MOST_SEEDS && !target.seeds.iter().any(same) {
                    target.seeds.push(case.clone());
                }
            }
        }
    }
}
