//! What the solver has been told, and the commands that bring it to the next query.
//!
//! Everything is known by its structural hash, so terms of different arenas share definitions.

use std::borrow::Cow;
use std::fmt::Write;

use pathcomb_term::{Arena, Const, Domain, Node, Sort, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Problem, print};

/// Fewer conditions than this are not worth spreading over two scopes.
const MIN_SCOPE: usize = 4;
/// Some solvers parse by recursion.
const MAX_NESTING: u32 = 16;

/// The solver's assertion stack.
#[derive(Default)]
pub struct Stack {
    scopes: Vec<Scope>,
    /// The number in the name of each term that is declared or defined.
    names: FxHashMap<u64, usize>,
    functions: FxHashSet<String>,
    style: Style,
}

/// How all that is on the stack was written.
#[derive(Clone, Copy, Default, PartialEq)]
struct Style {
    is_abstracted: bool,
    is_labelled: bool,
}

/// The text and depth of terms that wait for their only use.
type Inlined = FxHashMap<Term, (String, u32)>;

#[derive(Default)]
struct Scope {
    assertions: Vec<u64>,
    names: Vec<u64>,
    functions: Vec<String>,
}

/// The name by which an unsat core knows a condition.
pub fn label(arena: &Arena, condition: Term) -> String {
    format!("c{:x}", arena.hash(condition))
}

impl Stack {
    /// Writes the commands after which exactly the problem's conditions are asserted.
    pub fn assert(&mut self, problem: &Problem<'_>, script: &mut String) {
        let arena = problem.arena;
        let style = Style { is_abstracted: problem.abstracted, is_labelled: problem.wants_core };
        let mut missing: FxHashSet<u64> = problem.conditions.iter().map(|&term| arena.hash(term)).collect();
        let is_wanted = |scope: &&Scope| scope.assertions.iter().all(|hash| missing.contains(hash));
        let kept = if style == self.style { self.scopes.iter().take_while(is_wanted).count() } else { 0 };
        self.style = style;
        self.pop_to(kept, script);
        for hash in self.scopes.iter().flat_map(|scope| &scope.assertions) {
            missing.remove(hash);
        }
        let new: Vec<Term> =
            problem.conditions.iter().copied().filter(|&term| missing.remove(&arena.hash(term))).collect();
        // The next query is likelier to differ near the end, so scopes shrink towards it.
        let mut rest = &new[..];
        while !rest.is_empty() {
            let size = if rest.len() > MIN_SCOPE { rest.len() * 2 / 3 } else { (rest.len() - 1).max(1) };
            let (group, later) = rest.split_at(size);
            self.push(arena, group, script);
            rest = later;
        }
    }

    /// The name of a variable of the asserted conditions.
    pub fn name(&self, arena: &Arena, variable: Term) -> String {
        format!("t{}", self.names[&arena.hash(variable)])
    }

    fn pop_to(&mut self, depth: usize, script: &mut String) {
        if depth < self.scopes.len() {
            let _ = writeln!(script, "(pop {})", self.scopes.len() - depth);
        }
        for scope in self.scopes.drain(depth..) {
            for hash in &scope.names {
                self.names.remove(hash);
            }
            for function in &scope.functions {
                self.functions.remove(function);
            }
        }
    }

    fn push(&mut self, arena: &Arena, conditions: &[Term], script: &mut String) {
        script.push_str("(push 1)\n");
        self.scopes.push(Scope::default());
        let (new, uses) = self.undefined(arena, conditions);
        // A definition costs Z3 more than nesting does, so what is used once is written where it is used.
        let mut inlined = Inlined::default();
        for term in new {
            if let Node::Var(var, sort) = *arena.node(term) {
                let name = self.new_name(arena, term);
                declare(&name, var, sort, script);
                continue;
            }
            let (text, depth) = self.spell(arena, term, &mut inlined, script);
            if uses[&term] == 1 && depth < MAX_NESTING {
                inlined.insert(term, (text, depth));
            } else {
                let (name, sort) = (self.new_name(arena, term), print::sort(arena.sort(term)));
                let _ = writeln!(script, "(define-fun {name} () {sort} {text})");
            }
        }
        for &condition in conditions {
            let text = self.mention(arena, condition, &inlined);
            let _ = if self.style.is_labelled {
                writeln!(script, "(assert (! {text} :named {}))", label(arena, condition))
            } else {
                writeln!(script, "(assert {text})")
            };
            self.top().assertions.push(arena.hash(condition));
        }
    }

    fn top(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("a scope is pushed before anything is said")
    }

    fn new_name(&mut self, arena: &Arena, term: Term) -> String {
        self.names.insert(arena.hash(term), self.names.len());
        self.top().names.push(arena.hash(term));
        self.name(arena, term)
    }

    /// The parts of the roots that have no name, operands first, and how often each will be mentioned.
    fn undefined(&self, arena: &Arena, roots: &[Term]) -> (Vec<Term>, FxHashMap<Term, u32>) {
        let (mut order, mut uses) = (Vec::new(), FxHashMap::default());
        let mut pending: Vec<(Term, Option<u32>)> = roots.iter().rev().map(|&root| (root, Some(1))).collect();
        while let Some((term, mentions)) = pending.pop() {
            let Some(mentions) = mentions else {
                order.push(term);
                continue;
            };
            if arena.as_const(term).is_some() || self.names.contains_key(&arena.hash(term)) {
                continue;
            }
            let count = uses.entry(term).or_insert(0);
            *count += mentions;
            if *count == mentions {
                let may_repeat = arena.as_apply(term).is_some_and(|(op, _)| print::may_repeat_operands(op));
                pending.push((term, None));
                pending.extend(
                    arena.operands(term).iter().rev().map(|&it| (it, Some(1 + u32::from(may_repeat)))),
                );
            }
        }
        (order, uses)
    }

    /// The text of an operation, and how deeply it nests. Declares the function that it needs, if any.
    fn spell(
        &mut self,
        arena: &Arena,
        term: Term,
        inlined: &mut Inlined,
        script: &mut String,
    ) -> (String, u32) {
        let (op, operands) = arena.as_apply(term).expect("variables and constants are not spelled out");
        let form = match print::uninterpreted(arena, term, self.style.is_abstracted) {
            Some((name, declaration)) => {
                if self.functions.insert(name.clone()) {
                    script.push_str(&declaration);
                    self.top().functions.push(name.clone());
                }
                name.into()
            }
            None => print::operation(arena, op, operands),
        };
        let mut text = String::new();
        if let Some((start, rest)) = form.split_once('$') {
            text.push_str(start);
            for piece in rest.split('$') {
                text += &self.mention(arena, operands[usize::from(piece.as_bytes()[0] - b'0')], inlined);
                text += &piece[1..];
            }
        } else {
            text = format!("({form}");
            for &operand in operands {
                text.push(' ');
                text += &self.mention(arena, operand, inlined);
            }
            text.push(')');
        }
        let depth =
            operands.iter().filter_map(|operand| inlined.remove(operand)).map(|(_, depth)| depth).max();
        (text, depth.unwrap_or(0) + 1)
    }

    fn mention<'a>(&self, arena: &Arena, term: Term, inlined: &'a Inlined) -> Cow<'a, str> {
        match (arena.as_const(term), inlined.get(&term)) {
            (Some(value), _) => print::constant(value).into(),
            (_, Some((text, _))) => text.into(),
            _ => self.name(arena, term).into(),
        }
    }
}

fn declare(name: &str, var: Var, sort: Sort, script: &mut String) {
    let _ = writeln!(script, "(declare-fun {name} () {})", print::sort(sort));
    let (low, high) = if sort == Sort::Int { var.domain().range() } else { (None, None) };
    // A solver likes to pick a bound, and no test wants the greatest length.
    let high = high.filter(|_| var.domain() != Domain::Count);
    for (relation, bound) in [(">=", low), ("<=", high)] {
        if let Some(bound) = bound {
            let _ = writeln!(script, "(assert ({relation} {name} {}))", print::constant(&Const::int(bound)));
        }
    }
}
