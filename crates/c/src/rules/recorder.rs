//! Confirms a broken rule natively.
//!
//! Each function of the rule gets a wrapper, which numbers the calls. A run shows the finding if the calls that the
//! interpreter's monitor took come at the same numbers, on one handle, and with the same values.

use std::collections::BTreeSet;

use pathcomb_c_code::{Code, FloatKind, FunctionId};
use pathcomb_c_machine::{Handle, Hook, Leaf, Probe, Sighting, Start, Transcript};
use pathcomb_model::Seen;
use pathcomb_rules::{Breach, Division, Recorded};

use super::Watching;
use super::tap::{Tap, Wrapping};
use crate::project::shown;
use crate::source::{Document, literal};

/// Starts the line with which a reproducer says that it has shown its finding.
pub const BROKEN: &str = "pathcomb: rule broken: ";
/// Of a longer sequence, the earlier calls are only counted.
const MAX_CHECKED: usize = 200;
/// Calls of the library from what follows are not the program's.
const OWN_SECTION: &str = "#pragma clang section text = \"pathcomb_own\"\n";

/// How the events of a run break a rule, if they do.
pub fn breach(code: &Code, watching: &Watching, transcript: &Transcript) -> Option<Breach> {
    let recorded = |Sighting { event, .. }: &Sighting| {
        let site = code.sites.get(event.site.index());
        let file = site.map_or(String::new(), |site| shown(&code.files[site.file as usize]));
        Recorded { event: event.clone(), file, line: site.map_or(0, |site| site.line) }
    };
    let all: Vec<Recorded> = transcript.sightings.iter().map(recorded).collect();
    let mut breach = watching.list.rules.breach(&all, Division::Truncated)?;
    // The interpreter's addresses mean nothing to the user.
    let addresses = transcript.sightings.iter().flat_map(|sighting| {
        let values = watching.list.hooks[sighting.hook].probes.iter().zip(&sighting.event.values);
        values.filter(|(probe, _)| probe.leaf == Leaf::Pointer).filter_map(|(_, value)| value.as_ref())
    });
    let addresses: BTreeSet<String> =
        addresses.filter(|it| **it != Seen::Null).map(Seen::to_string).collect();
    for call in &mut breach.rule.calls {
        call.note =
            addresses.iter().fold(call.note.clone(), |note, address| note.replace(address, "<pointer>"));
    }
    Some(breach)
}

/// Adds the wrappers, and gives the statements that put them in place. The stubs must have been added.
pub fn record(
    document: &mut Document<'_>,
    watching: &Watching,
    transcript: &Transcript,
) -> Option<Vec<String>> {
    let (code, breach) = (document.code, breach(document.code, watching, transcript)?);
    let last = &transcript.sightings[breach.index].event;
    let own = transcript.sightings[..=breach.index]
        .iter()
        .filter(|it| (it.event.rule, it.event.object) == (last.rule, last.object));
    let mut expected: Vec<_> =
        own.zip(&breach.rule.calls).filter(|(sighting, _)| sighting.ordinal.is_some()).collect();
    expected.drain(..expected.len().saturating_sub(MAX_CHECKED));

    document.preamble = OWN_SECTION;
    let hooks = watching.list.hooks.iter().enumerate().filter(|(_, hook)| hook.rule == last.rule);
    let (mut statements, mut names) = (Vec::new(), Vec::new());
    for (index, hook) in hooks {
        let tap = watching.taps.get(&hook.function)?;
        let (mut early, mut late) = (String::new(), String::new());
        for (position, (sighting, call)) in expected.iter().enumerate().filter(|(_, it)| it.0.hook == index) {
            let [mut before, mut after] = checks(code, tap, hook, sighting);
            let place = if call.line == 0 { String::new() } else { format!("{}:{}: ", call.file, call.line) };
            let line = |text: String| {
                literal::string(format!("{}\n", text.replace(char::is_control, " ")).as_bytes())
            };
            let event = if sighting.is_at_return { &mut after } else { &mut before };
            event.push(format!("$saw({});", line(format!("{place}{}", call.note))));
            if position + 1 == expected.len() {
                event.push(format!(
                    "$conclude({}, {});",
                    expected.len(),
                    line(format!("{BROKEN}{place}{}", breach.message))
                ));
            }
            for (text, lines) in
                [(&mut early, before), (&mut late, after)].into_iter().filter(|it| !it.1.is_empty())
            {
                let lines: String = lines.iter().map(|line| format!("        {line}\n")).collect();
                *text += &format!("    if (call_number == {}) {{\n{lines}    }}\n", sighting.ordinal? + 1);
            }
        }
        // A static function of a header has a copy in each unit.
        let copy = names.iter().filter(|&&name| name == &hook.method).count();
        names.push(&hook.method);
        statements.push(wrap(document, tap, hook.function, copy, [&early, &late]));
    }
    Some(statements)
}

fn wrap(
    document: &mut Document<'_>,
    tap: &Tap,
    id: FunctionId,
    copy: usize,
    [early, late]: [&str; 2],
) -> String {
    let function = document.code.function(id);
    let name = if copy == 0 { function.name.clone() } else { format!("{}_{}", function.name, copy + 1) };
    let Wrapping { typedefs, result, parameters, pointer, arguments } =
        tap.wrapping(&format!("pathcomb_{name}"));
    let (keep, give) = if result == "void" {
        (String::new(), "")
    } else {
        (format!("{result} returned = "), "    return returned;\n")
    };
    let (mut symbol, mut forward) = (function.symbol.clone(), String::new());
    if function.body.is_none() && (document.wraps(&symbol) || !document.has_stub(&function.name)) {
        // A function of the library cannot be patched, but one that the linker puts in its place can.
        if document.claim(&symbol) {
            let call = format!("(({pointer})__real_{symbol})({arguments})");
            forward = format!(
                "void __real_{symbol}(void);\n{result} __wrap_{symbol}({parameters}) {{\n    return {call};\n}}\n"
            );
        }
        symbol = format!("__wrap_{symbol}");
    }
    let caller = if function.body.is_none() { "__builtin_return_address(0)" } else { "NULL" };
    let real = document.define(&format!("unwatched_{name}"), format!("static void *$unwatched_{name};"));
    let text = format!(
        "{typedefs}{forward}static {result} $watched_{name}({parameters}) {{\n    long call_number = $next_call({caller});\n\
         {early}    {keep}(({pointer}){real})({arguments});\n{late}{give}}}"
    );
    let wrapper = document.define(&format!("watched_{name}"), text);
    format!("{real} = $intercept({}, {copy}, (void (*)(void)){wrapper});", literal::string(symbol.as_bytes()))
}

/// What is to hold before a call, and after it.
fn checks(code: &Code, tap: &Tap, hook: &Hook, sighting: &Sighting) -> [Vec<String>; 2] {
    let place = |probe: &Probe| {
        let start = match probe.start {
            Start::Global(index) => {
                format!("&(void *){{$symbol({}, 0)}}", literal::string(code.globals[index].name.as_bytes()))
            }
            other => tap.place(other)?.clone(),
        };
        Some(probe.offsets.iter().fold(start, |place, offset| format!("$at({place}, {offset})")))
    };
    let handle = match &hook.handle {
        Handle::Program => None,
        Handle::Taken(probe) | Handle::Made(probe) => Some(probe),
    };
    let bits = |probe: &Probe| match probe.leaf {
        Leaf::Integer(bits) => {
            Some(format!("$bits_at({}, {}, {})", place(probe)?, bits.shift, bits.width.min(64)))
        }
        _ => Some(format!("$bits_at({}, 0, 64)", place(probe)?)),
    };
    let holds = |probe: &Probe, value: &Seen| {
        // The numbers of descriptors are not the interpreter's.
        let is_handle = handle.is_some_and(|it| {
            (it.start, &it.offsets, &it.leaf) == (probe.start, &probe.offsets, &probe.leaf)
        });
        let is_elsewhere = matches!(probe.start, Start::Global(index) if code.globals[index].bytes.is_none());
        Some(match (&probe.leaf, value) {
            _ if is_handle || is_elsewhere => return None,
            (Leaf::Pointer | Leaf::String, Seen::Null) => format!("{} == 0", bits(probe)?),
            (Leaf::Pointer, _) => format!("{} != 0", bits(probe)?),
            (Leaf::Integer(own), Seen::Int(number, _)) => {
                let raw = i128::try_from(number).ok()? as u64 & u64::MAX >> (64 - own.width.min(64));
                format!("{} == {raw}u", bits(probe)?)
            }
            (&Leaf::Float(kind), &Seen::Float(raw, _)) => {
                let (value, ty) = match kind {
                    FloatKind::Single => (f64::from_bits(raw), "float"),
                    FloatKind::Double => (f64::from_bits(raw), "double"),
                    _ => return None,
                };
                let place = place(probe).filter(|_| !value.is_nan())?;
                format!("{place} && *({ty} *)({place}) == {}", literal::float(value, kind))
            }
            (Leaf::String | Leaf::Characters(_), Seen::Text(text)) => {
                let (start, most) = match probe.leaf {
                    Leaf::Characters(size) => (place(probe)?, size.min(u32::MAX.into())),
                    _ => (format!("$at({}, 0)", place(probe)?), u32::MAX.into()),
                };
                format!("$is_text({start}, {}, {most}u)", literal::quoted("", &text.units))
            }
            _ => return None,
        })
    };
    let same = handle.and_then(|probe| Some((probe, format!("$is_same_handle({})", bits(probe)?))));
    let values = hook.probes.iter().zip(&sighting.event.values);
    let values = values.filter_map(|(probe, value)| Some((probe, holds(probe, value.as_ref()?)?)));
    let mut checks = [Vec::new(), Vec::new()];
    for (probe, condition) in same.into_iter().chain(values) {
        checks[usize::from(!probe.is_early)].push(format!("$expect_that({condition});"));
    }
    checks
}
