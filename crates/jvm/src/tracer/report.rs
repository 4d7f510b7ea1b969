//! What the runtime's `Run` says about one run.

use pathcomb_jvm_class::probe::Outline;
use pathcomb_jvm_class::{Damage, Reader};
use pathcomb_jvm_follow::{Aftermath, Evidence, Glance};
use pathcomb_jvm_script::{Bindings, Expression, Script};
use pathcomb_model::{
    Case, Cause, Comparison, Failure, FindingKind, Hit, Limit, Outcome, Point, Program, SiteId, Trace,
    TypeId, Value,
};

use crate::JvmError;

#[derive(Default)]
pub(super) struct Report {
    pub trace: Trace,
    /// The class of each call's result. It is empty for null.
    results: Vec<String>,
    /// For each stream in the script, how many items were read.
    reads: Vec<usize>,
    pub evidence: Evidence,
}

impl Report {
    pub fn of(outcome: Outcome) -> Report {
        let evidence = Evidence { is_cut: true, ..Evidence::default() };
        Report { trace: Trace { outcome, ..Trace::default() }, evidence, ..Report::default() }
    }

    /// For a run after which the JVM said nothing.
    pub fn of_silence(error: JvmError) -> Report {
        let site = SiteId::NONE;
        Report::of(match error {
            JvmError::TimedOut => Outcome::Overran { site, limit: Limit::Time },
            JvmError::Died(words) => match words.lines().next().and_then(|status| status.split_once('(')) {
                Some((_, signal)) => {
                    Outcome::Crashed { site, signal: signal.split(')').next().unwrap_or(signal).to_owned() }
                }
                None => Outcome::Blocked { site, effect: "ends the JVM".to_owned() },
            },
        })
    }

    /// Blames the last call that was made, unless the run has been blocked already.
    pub fn block(&mut self, outcome: Outcome) {
        if self.trace.outcome == Outcome::Returned {
            self.results.pop();
        }
        if !matches!(self.trace.outcome, Outcome::Blocked { .. }) {
            self.trace.outcome = outcome;
        }
    }

    /// The reports of a batch, and whether the JVM is of no more use.
    pub fn read_all(reader: &mut Reader<'_>, outline: &Outline) -> Result<(Vec<Report>, bool), Damage> {
        let mut reports = Vec::new();
        while reader.rest().len() > 1 {
            reports.push(Report::read(reader, outline)?);
        }
        Ok((reports, reader.u8()? != 0))
    }

    fn read(reader: &mut Reader<'_>, outline: &Outline) -> Result<Report, Damage> {
        let outcome = outcome(reader, outline)?;
        let results = many(reader, |reader| Ok(reader.text()?.replace('.', "/")))?;
        let reads = many(reader, |reader| Ok(reader.u32()? as usize))?;
        let (has_digest, digest, cost) = (reader.u8()? != 0, reader.u64()?, reader.u64()?);
        let coverage = many(reader, |reader| Ok(Hit { point: Point(reader.u32()?), count: reader.u8()? }))?;
        let comparisons = many(reader, comparison)?;
        let (is_cut, log) = (reader.u8()? != 0, blob(reader)?.to_vec());
        let (glances, left) = (Glance::read_all(blob(reader)?)?, blob(reader)?);
        let aftermath = (!left.is_empty()).then(|| Aftermath::read(&mut Reader::new(left))).transpose()?;
        let trace = Trace {
            outcome,
            coverage,
            comparisons,
            cost,
            digest: has_digest.then_some(digest),
            ..Trace::default()
        };
        Ok(Report { trace, results, reads, evidence: Evidence { log, is_cut, glances, aftermath } })
    }

    /// Takes the trace, with what needs the program's tables.
    pub fn interpret(
        &mut self,
        case: &Case,
        script: &Script,
        program: &Program,
        bindings: &Bindings,
    ) -> Trace {
        let mut trace = std::mem::take(&mut self.trace);
        let ty = |(class, call): (&String, &pathcomb_model::Call)| match class.as_str() {
            "" => bindings.null_type(),
            class => {
                // A generic class has several types, and only some are what the callable gives.
                let declared = program.callables.get(call.callee.index())?.returns;
                let fits = |ty: &TypeId| {
                    declared.is_none_or(|it| {
                        program.types.get(ty.index()).is_some_and(|ty| ty.supertypes.contains(&it))
                    })
                };
                bindings.type_of_class(class).filter(fits).or(declared)
            }
        };
        trace.results = self.results.iter().zip(&case.calls).map(ty).collect();
        let streams = script.statements.iter().filter_map(|statement| match statement.expression {
            Expression::Supply(array) => Some(script.statement(array)),
            _ => None,
        });
        let overread =
            streams.zip(&self.reads).filter(|(array, read)| **read > array.expression.operands().len());
        trace.extents = overread.filter_map(|(array, &read)| Some((array.path?, read))).collect();
        for (left, right) in trace.comparisons.iter_mut().filter_map(|comparison| comparison.nearest.as_mut())
        {
            if let (Value::Text(first, _), Value::Text(second, _)) = (left, right) {
                *first = bindings.type_of_class("java/lang/String").unwrap_or_default();
                *second = *first;
            }
        }
        trace
    }
}

pub(super) fn blob<'b>(reader: &mut Reader<'b>) -> Result<&'b [u8], Damage> {
    let length = reader.u32()?;
    reader.take(length as usize)
}

fn many<T>(
    reader: &mut Reader<'_>,
    item: impl Fn(&mut Reader<'_>) -> Result<T, Damage>,
) -> Result<Vec<T>, Damage> {
    (0..reader.u32()?).map(|_| item(reader)).collect()
}

fn outcome(reader: &mut Reader<'_>, outline: &Outline) -> Result<Outcome, Damage> {
    let (tag, reached) = (reader.u8()?, reader.u32()?);
    let site = if (reached as usize) < outline.sites.len() { SiteId(reached) } else { SiteId::NONE };
    Ok(match tag {
        0 => Outcome::Returned,
        1 => Outcome::Rejected,
        2 => {
            let (exception, kind) = (reader.text()?, reader.text()?);
            let (class, method, line) = (reader.text()?.replace('.', "/"), reader.text()?, reader.i32()?);
            // Handlers may have run since the failure, so its stack trace knows better than the last probe.
            let site = u32::try_from(line)
                .ok()
                .and_then(|line| outline.site_on(&class, &method, line))
                .unwrap_or(site);
            Outcome::Raised(Failure { site, cause: cause(&exception, &kind), exception })
        }
        3 => Outcome::Overran { site, limit: Limit::Steps },
        4 => Outcome::Overran { site, limit: Limit::Time },
        5 => Outcome::Overran { site, limit: Limit::Memory },
        _ => Outcome::Blocked { site, effect: reader.text()? },
    })
}

fn cause(exception: &str, kind: &str) -> Cause {
    match kind {
        "" => Cause::Deliberate,
        "assertion" => Cause::Fault(FindingKind::Assertion),
        "out-of-bounds" => Cause::Fault(FindingKind::OutOfBounds),
        "division-by-zero" => Cause::Fault(FindingKind::DivisionByZero),
        "null-dereference" => Cause::Mismatch(FindingKind::NullDereference, Vec::new()),
        _ if exception == "ClassCastException" => Cause::Mismatch(FindingKind::Exception, Vec::new()),
        _ => Cause::Fault(FindingKind::Exception),
    }
}

fn comparison(reader: &mut Reader<'_>) -> Result<Comparison, Damage> {
    let (site, boundaries, kind) = (SiteId(reader.u32()?), reader.u8()?, reader.u8()?);
    let mut operand = || match kind {
        1 => Ok(Value::int(reader.i64()?)),
        2 => Ok(Value::Float(reader.u64()?)),
        _ => Ok::<_, Damage>(Value::Text(
            TypeId::default(),
            reader.units()?.into_iter().map(u32::from).collect(),
        )),
    };
    let nearest = if kind == 0 { None } else { Some((operand()?, operand()?)) };
    Ok(Comparison { site, boundaries, nearest })
}
