//! Runs one toy case, on terms whose concrete values come from evaluation.

use std::collections::BTreeMap;

use pathcomb_model::{
    Branch, BranchKind, Cause, Comparison, Failure, FindingKind, Hint, Hop, Limit, Loss, Outcome, Path,
    Point, SiteId, Step, Trace, Usage, Value, Watch,
};
use pathcomb_term::{Arena, Assignment, Const, Domain, Op, Sort, Term, Var};

/// Each line has a statement, a comparison and an arithmetic site.
pub const SITES_PER_LINE: u32 = 3;
pub const LINES_PER_ROUTINE: u32 = 10;

/// A run goes on until something ends it with an outcome.
pub type Ends<T> = Result<T, Outcome>;

#[derive(Clone, Debug)]
pub enum Datum {
    Null,
    Int(Term),
    List(Term, Vec<Datum>),
    /// The items that the case has of the stream at this path.
    Stream(Path, Vec<Datum>),
    /// An index into the heap.
    Object(usize),
    Scout(Path, Vec<Hop>),
}

pub struct Machine<'a> {
    pub arena: Arena,
    pub trace: Trace,
    /// The fields of each object, with the path of the argument that is stored there unread.
    pub heap: Vec<Vec<(Datum, Option<Path>)>>,
    pub hits: BTreeMap<Point, u8>,
    pub routine: u32,
    values: Assignment,
    watch: &'a Watch,
}

impl<'a> Machine<'a> {
    pub fn new(watch: &'a Watch) -> Machine<'a> {
        let (arena, trace, heap, hits, values) = Default::default();
        Machine { arena, trace, heap, hits, routine: 0, values, watch }
    }

    pub fn input(&mut self, var: Var, value: Const) -> Term {
        let ((low, high), number) = (var.domain().range(), value.as_int().unwrap());
        assert!(
            low.is_none_or(|low| *number >= low.into()) && high.is_none_or(|high| *number <= high.into())
        );
        self.values.insert(var, value);
        self.arena.var(var, Sort::Int)
    }

    pub fn concrete(&self, term: Term) -> i64 {
        self.arena.evaluate(term, &self.values).and_then(|value| value.as_i64()).unwrap_or(i64::MAX)
    }

    pub fn number(&mut self, value: i64) -> Term {
        self.arena.int(value)
    }

    fn site(&self, line: u32, kind: u32) -> SiteId {
        SiteId((self.routine * LINES_PER_ROUTINE + line) * SITES_PER_LINE + kind)
    }

    fn hit(&mut self, point: Point) {
        let count = self.hits.entry(point).or_default();
        *count = count.saturating_add(1);
    }

    /// Starts the statement on a line of the running routine.
    pub fn at(&mut self, line: u32) -> Ends<()> {
        let site = self.site(line, 0);
        self.hit(site.point(true));
        self.trace.cost += 1;
        if self.trace.cost > self.watch.budget {
            Err(Outcome::Overran { site, limit: Limit::Steps })
        } else {
            Ok(())
        }
    }

    pub fn compare(&mut self, line: u32, left: Term, mut op: Op, right: Term) -> Ends<bool> {
        self.at(line)?;
        let site = self.site(line, 1);
        let is_sabotaged = self.watch.sabotage == Some(site);
        if is_sabotaged && op == Op::Lt {
            op = Op::Le;
        }
        let condition = self.arena.apply(op, &[left, right]);
        let taken = self.decide(site, BranchKind::Code, condition) != (is_sabotaged && op == Op::Eq);
        self.hit(site.point(taken));
        let (left, right) = (self.concrete(left), self.concrete(right));
        let boundaries = match left.saturating_sub(right) {
            -1 => Comparison::JUST_BELOW,
            0 => Comparison::EQUAL,
            1 => Comparison::JUST_ABOVE,
            _ => 0,
        };
        let nearest = (left != right).then(|| (Value::int(left), Value::int(right)));
        match self.trace.comparisons.iter_mut().find(|known| known.site == site) {
            Some(known) => known.boundaries |= boundaries,
            None => self.trace.comparisons.push(Comparison { site, boundaries, nearest }),
        }
        Ok(taken)
    }

    pub fn is(&mut self, line: u32, left: Term, op: Op, right: i64) -> Ends<bool> {
        let right = self.number(right);
        self.compare(line, left, op, right)
    }

    fn decide(&mut self, site: SiteId, kind: BranchKind, condition: Term) -> bool {
        let taken = self.arena.evaluate(condition, &self.values) == Some(Const::Bool(true));
        if self.trace.steps.len() < self.watch.max_steps {
            self.trace.steps.push(Step::Branch(Branch { site, kind, condition, taken }));
        } else {
            self.trace.truncated = true;
        }
        taken
    }

    pub fn add(&mut self, line: u32, left: Term, right: Term) -> Ends<Term> {
        self.at(line)?;
        let site = self.site(line, 2);
        self.hit(site.point(true));
        Ok(self
            .arena
            .apply(if self.watch.sabotage == Some(site) { Op::Sub } else { Op::Add }, &[left, right]))
    }

    pub fn divide(&mut self, line: u32, left: Term, right: Term) -> Ends<Term> {
        self.at(line)?;
        let (site, kind) = (self.site(line, 2), FindingKind::DivisionByZero);
        let is_zero = self.arena.is(right, 0);
        let is_safe = self.arena.not(is_zero);
        if !self.decide(site, BranchKind::Check(kind), is_safe) {
            return Err(Outcome::Raised(Failure {
                site,
                exception: "zero".to_owned(),
                cause: Cause::Fault(kind),
            }));
        }
        Ok(self.arena.floor_div(left, right))
    }

    /// An operation without a model: its result is concrete.
    pub fn opaque(&mut self, line: u32, value: Term) -> Term {
        self.trace.losses.push(Loss { site: self.site(line, 2), operation: "opaque".to_owned() });
        self.number(self.concrete(value))
    }

    fn mismatch(&self, line: u32) -> Outcome {
        let cause = Cause::Mismatch(FindingKind::Exception, Vec::new());
        Outcome::Raised(Failure { site: self.site(line, 0), exception: "type".to_owned(), cause })
    }

    fn report(&mut self, scout: Path, route: &[Hop], member: &str) {
        self.trace.hints.push(Hint { scout, route: route.to_vec(), usage: Usage::Member(member.to_owned()) });
    }

    pub fn int(&mut self, line: u32, datum: &Datum) -> Ends<Term> {
        match datum {
            Datum::Int(term) => Ok(*term),
            Datum::Scout(path, route) => {
                self.report(*path, route, "add");
                Ok(self.number(1))
            }
            _ => Err(self.mismatch(line)),
        }
    }

    /// The item at an index, if the list is that long.
    pub fn item(&mut self, line: u32, datum: &Datum, index: usize) -> Ends<Option<Datum>> {
        match datum {
            Datum::List(length, items) => {
                let at = self.number(index as i64);
                Ok(if self.compare(line, at, Op::Lt, *length)? { items.get(index).cloned() } else { None })
            }
            Datum::Scout(path, route) => {
                self.report(*path, route, "iterate");
                Ok((index < 2).then(|| Datum::Scout(*path, [&route[..], &[Hop::Element]].concat())))
            }
            _ => Err(self.mismatch(line)),
        }
    }

    /// An item of a stream of words.
    pub fn read(&mut self, stream: &Datum, index: usize, domain: Domain) -> Ends<Term> {
        let Datum::Stream(path, items) = stream else { return Err(self.mismatch(0)) };
        if let Some(item) = items.get(index) {
            return self.int(0, item);
        }
        self.trace.extents.retain(|(other, _)| other != path);
        self.trace.extents.push((*path, index + 1));
        Ok(self.input(path.item(index).word(domain), Const::int(0)))
    }

    /// A fault whose message has a number of this run in it.
    pub fn fault(&mut self, line: u32, kind: FindingKind, number: Term) -> Ends<Datum> {
        self.at(line)?;
        let exception = format!("{kind} at {}", self.concrete(number));
        Err(Outcome::Raised(Failure { site: self.site(line, 0), exception, cause: Cause::Fault(kind) }))
    }

    pub fn field(&mut self, line: u32, datum: &Datum, index: usize) -> Ends<Datum> {
        let Datum::Object(object) = datum else { return Err(self.mismatch(line)) };
        let (value, unread) = &mut self.heap[*object][index];
        self.trace.steps.extend(unread.take().map(Step::Touch));
        Ok(value.clone())
    }
}
