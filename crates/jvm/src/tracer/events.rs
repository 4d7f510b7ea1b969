//! From what the runtime has recorded around calls to the events of rules.

use pathcomb_jvm_class::probe::{Place, Prober};
use pathcomb_jvm_follow::{Glance, Namer, Read};
use pathcomb_model::{Caller, Event, SiteId, Trace};
use pathcomb_rules::{Division, Moment, Monitors, Rules, Verdict};
use pathcomb_term::Arena;
use rustc_hash::FxHashMap;

pub struct Occurrence {
    pub event: Event,
    /// That of the call or of the return, if it is in the project's code.
    pub place: Option<Place>,
    /// How many points the run had covered.
    covered: usize,
}

/// Conditions never ask for a type.
struct Plainly;

impl Namer for Plainly {
    fn name(&self, class: &str) -> String {
        class.rsplit(['/', '$']).next().unwrap_or(class).to_owned()
    }

    fn is_shown(&self, _: &str) -> bool {
        true
    }
}

pub(super) fn occurrences(glances: &[Glance], rules: &Rules, prober: &Prober) -> Vec<Occurrence> {
    let (mut before, mut found) = (FxHashMap::default(), Vec::new());
    let listed = |site: Option<usize>| site.filter(|&it| it < prober.outline().sites.len()).map(SiteId::at);
    for glance in glances {
        let Some(rule) = rules.all().get(glance.rule as usize) else { continue };
        if rule.watched.moment == Moment::Return && !glance.is_after {
            before.insert((glance.serial, glance.rule), &glance.readings);
            continue;
        }
        let old = before.remove(&(glance.serial, glance.rule));
        let value = |(index, read): (usize, &Option<Read>)| {
            Some(read.as_ref().or_else(|| old?.get(index)?.as_ref())?.value.seen(&Plainly))
        };
        let place_at = |index: Option<usize>| prober.places().get(index?);
        let exit = place_at(glance.return_place).filter(|place| *place.within.name == glance.method);
        let last_line =
            exit.filter(|it| it.is_implicit && it.site.is_some()).and(listed(glance.return_statement));
        let call = place_at(glance.call_place);
        let own = last_line.or(exit.and_then(|it| it.site)).or(call.and_then(|it| it.site));
        let event = Event {
            rule: glance.rule,
            method: if glance.method == "<init>" { "new".to_owned() } else { glance.method.clone() },
            object: glance.object.into(),
            site: own.or(call.and(listed(glance.statement))).unwrap_or(SiteId::NONE),
            caller: if call.is_some() { Caller::User } else { Caller::Generated },
            is_given: glance.is_given,
            call: glance.call,
            step: glance.step as u32,
            values: glance.readings.iter().enumerate().map(value).collect(),
        };
        found.push(Occurrence { event, place: exit.or(call).cloned(), covered: glance.covered });
    }
    found
}

/// The one at which a monitor ends the run.
pub(super) fn last<'o>(
    occurrences: &'o [Occurrence],
    rules: &Rules,
    arena: &mut Arena,
) -> Option<&'o Occurrence> {
    let mut monitors = Monitors::new(Division::Truncated);
    occurrences.iter().find(|it| monitors.take(rules, &it.event, arena).verdict != Verdict::Holds)
}

/// The JVM has run on past a violation, so what it did from there on is taken out of the trace.
pub(super) fn judge(occurrences: &[Occurrence], rules: &Rules, trace: &mut Trace, arena: &mut Arena) {
    let outcome = trace.outcome.clone();
    trace.events = occurrences.iter().map(|it| it.event.clone()).collect();
    Monitors::new(Division::Truncated).judge(rules, trace, arena);
    if trace.outcome != outcome {
        trace.coverage.truncate(last(occurrences, rules, arena).map_or(usize::MAX, |it| it.covered));
        trace.ending = None;
    }
}
