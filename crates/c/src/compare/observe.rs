//! What a case does natively.
//!
//! Only the interpreter knows which bytes have a value and which pointers are alive. So it gives the form of what a
//! call leaves behind, and a native run gives each value in it.

use std::path::Path;
use std::time::{Duration, Instant};

use pathcomb_c_code::FloatKind;
use pathcomb_model::{
    Case, Cause, Ending, Failure, FindingKind, FrontEndError, Observation, Outcome, Reproducer, Seen,
    SeenText, Suspect,
};

use super::ending::{OUTPUT, STATUS};
use super::walk::{Form, Root, Sample, leaves};
use crate::CFrontEnd;
use crate::discover::kinds::Kinds;
use crate::execute::Rehearsal;
use crate::plan::{Datum, Script};
use crate::replay::{self, Detector, Launch, Native, PATIENCE, Ran, confirm, in_parallel, provoke};
use crate::source::{Document, Interception, Style, Variables, literal};

const VALUE: &str = "pathcomb: value: ";
const RETURNED: &str = "pathcomb: the call has returned";
/// A difference counts only once it has been seen natively, so this much is spent even past the deadline.
const LEAST_TIME: Duration = Duration::from_secs(5);

/// A case that returns or exits.
struct Expected<'a> {
    index: usize,
    script: Script<'a>,
    rehearsal: Rehearsal,
    /// None if the process ends.
    remains: Option<(Ending, Vec<Sample>)>,
}

/// See [`FrontEnd::observe`](pathcomb_model::FrontEnd::observe).
pub fn observe(
    front_end: &mut CFrontEnd,
    cases: &[Case],
    deadline: Option<Instant>,
) -> Result<Vec<Option<Observation>>, FrontEndError> {
    let (mut observations, mut expected) = (vec![None; cases.len()], Vec::new());
    let (mut failing, mut suspects) = (Vec::new(), Vec::new());
    for (index, case) in cases.iter().enumerate() {
        let Some(script) = front_end.plan.script(&front_end.project.code, case) else { continue };
        let rehearsal = front_end.runner.rehearse(case);
        match rehearsal.trace.outcome {
            Outcome::Raised(Failure { cause: Cause::Fault(kind), site, .. }) => {
                let program = &front_end.program;
                let (file, line) = program.place(site).unwrap_or_default();
                let (file, outcome) = (program.file_name(file).to_owned(), rehearsal.trace.outcome);
                suspects.push(Suspect { target: 0, kind, file, line, case: case.clone(), outcome });
                failing.push(index);
            }
            Outcome::Returned | Outcome::Raised(_) => {
                let remains = front_end.runner.inspect(case, |stage| stage.remains(true)).flatten();
                let remains = remains.filter(|_| !front_end.plan.is_program);
                expected.push(Expected { index, script, rehearsal, remains });
            }
            _ => {}
        }
    }
    for (index, finding) in failing.into_iter().zip(confirm(front_end, &suspects, deadline)?) {
        observations[index] = finding.filter(|finding| finding.confirmed).map(|finding| Observation {
            outcome: format!("fails ({})", finding.kind),
            state: Vec::new(),
            reproducer: finding.reproducer,
        });
    }
    if !expected.is_empty() {
        let deadline = deadline.map(|end| end.max(Instant::now() + LEAST_TIME));
        for (index, observation) in run_all(front_end, &expected, deadline)? {
            observations[index] = observation;
        }
    }
    Ok(observations)
}

fn run_all(
    front_end: &CFrontEnd,
    expected: &[Expected<'_>],
    deadline: Option<Instant>,
) -> Result<Vec<(usize, Option<Observation>)>, FrontEndError> {
    let (native, is_program) = (Native::of(front_end)?, front_end.plan.is_program);
    let mut document = native.document(Interception::Linker);
    let statements =
        |case: &Expected<'_>| Some((case.index, case.statements(&native, &mut document, is_program)?));
    let bodies: Vec<(usize, Vec<String>)> = expected.iter().filter_map(statements).collect();
    let (built, amendments) =
        native.build_cases(&document, &bodies, &Detector::default(), false, deadline)?;
    let Ok(program) = built else { return Ok(Vec::new()) };
    let mut runs = Vec::new();
    for case in expected.iter().filter(|case| bodies.iter().any(|(index, _)| *index == case.index)) {
        let transcript = &case.rehearsal.transcript;
        let mut reproducer = native.input(&case.script, transcript, is_program);
        let title = "The input on which two versions differ.";
        native.complete(
            &mut reproducer,
            (FindingKind::Difference, title),
            &case.script,
            transcript,
            &Detector::default(),
            &amendments,
        );
        runs.push((case.index, &case.remains, reproducer));
    }
    let observe = |(index, remains, reproducer): &(usize, &Option<(Ending, Vec<Sample>)>, Reproducer)| {
        let once =
            || Ok(read(&run(&native, &program, *index, reproducer, deadline)?, remains.as_ref(), is_program));
        let (first, second): (Result<_, FrontEndError>, _) = (once(), once());
        let second = second?;
        let steady = first?.filter(|first| Some(first) == second.as_ref());
        Ok((*index, steady.map(|observation| Observation { reproducer: reproducer.clone(), ..observation })))
    };
    in_parallel(&runs, observe).into_iter().collect()
}

fn run(
    native: &Native<'_>,
    program: &Path,
    index: usize,
    input: &Reproducer,
    deadline: Option<Instant>,
) -> Result<Ran, FrontEndError> {
    let launch = Launch {
        program,
        arguments: vec![index.to_string()],
        environment: Vec::new(),
        stdin: &input.stdin.0,
        files: &input.files,
        keeps_output: true,
        patience: PATIENCE,
        deadline,
    };
    launch.run_steadily(&native.settings.sandbox, &native.workshop, 1)
}

impl Expected<'_> {
    fn statements(
        &self,
        native: &Native<'_>,
        document: &mut Document<'_>,
        is_program: bool,
    ) -> Option<Vec<String>> {
        let (code, script, transcript) = (document.code, &self.script, &self.rehearsal.transcript);
        let mut statements =
            provoke(document, script, transcript, FindingKind::Difference, native.files(transcript))?;
        let variables = Variables::new(code, document.vocabulary, script, Style::Exact { are_roots: false });
        let (call, result) = (script.calls.last()?, variables.results.last()?);
        if is_program {
            let has_result = code.is_number(code.function(call.function).signature.as_ref()?.result);
            statements.push(format!("exit({});", if has_result { result } else { "0" }));
        }
        let argument = |index: usize| match call.arguments[index] {
            Datum::Address(block) => Some(variables.address(block, 0)),
            Datum::Held(block) => Some(variables.item(block, 0, true)),
            Datum::Result(call) => Some(variables.results[call].clone()),
            _ => None,
        };
        statements.push(format!("$say(\"\\n{RETURNED}\\n\");"));
        for Sample { root, offsets, form } in self.remains.iter().flat_map(|(_, samples)| samples) {
            let start = match *root {
                Root::Result => {
                    call.result_into.map_or(format!("&{result}"), |block| variables.address(block, 0))
                }
                Root::Argument(index) => format!("&(const void *){{{}}}", argument(index)?),
                Root::Global(index) => {
                    format!("$symbol({}, 0)", literal::string(code.globals[index].name.as_bytes()))
                }
            };
            let start = format!("(const char *){start} + {}", offsets[0]);
            let place = offsets[1..].iter().fold(start, |place, offset| format!("$at({place}, {offset})"));
            statements.push(match *form {
                Form::Integer(bits) => format!("$report_bytes({place}, {}, 0);", bits.size()),
                Form::Float(kind) => format!("$report_bytes({place}, {}, 0);", kind.width() / 8),
                Form::Null => format!("$report_bytes({place}, 8, 0);"),
                Form::Text(most) => format!("$report_bytes({place}, {most}, 1);"),
                Form::Distance(index) => {
                    format!(
                        "$report_bytes(&(long){{$at({place}, 0) - (const char *){}}}, 8, 0);",
                        argument(index)?
                    )
                }
                Form::Stream => format!("$report_stream($descriptor_of((FILE *)$at({place}, 0)));"),
            });
        }
        Some(statements)
    }
}

/// None if the run did not go as the interpreter's did.
fn read(ran: &Ran, remains: Option<&(Ending, Vec<Sample>)>, is_program: bool) -> Option<Observation> {
    let replay::Ending::Exited(status) = ran.ending else { return None };
    let output = (OUTPUT.to_owned(), quoted(&Vec::from_iter(ran.stdout.iter().map(|&byte| byte.into()))));
    let Some((_, reports)) = ran.stderr.rsplit_once(RETURNED) else {
        let outcome = format!("ends with {STATUS} {status}");
        return (remains.is_none() || is_program).then(|| Observation {
            outcome,
            state: vec![output],
            ..Observation::default()
        });
    };
    let (mut ending, samples) = remains?.clone();
    let mut values = reports.lines().filter_map(|line| line.strip_prefix(VALUE)).zip(&samples);
    let mut is_whole = true;
    for seen in [&mut ending.result].into_iter().chain(ending.state.iter_mut().map(|(_, seen)| seen)) {
        leaves(
            seen,
            &mut |leaf| match values.next().and_then(|(digits, sample)| decode(digits, sample.form)) {
                Some(value) => *leaf = value,
                None => is_whole = false,
            },
        );
    }
    let state = ending.state.iter().map(|(name, seen)| (name.clone(), show(seen))).chain([output]);
    let outcome = format!("returns {}", show(&ending.result)).trim_end().to_owned();
    is_whole.then(|| Observation { outcome, state: state.collect(), ..Observation::default() })
}

fn decode(digits: &str, form: Form) -> Option<Seen> {
    let byte = |start: usize| u8::from_str_radix(digits.get(start..start + 2)?, 16).ok();
    let bytes: Vec<u8> = (0..digits.len()).step_by(2).map(byte).collect::<Option<_>>()?;
    let raw = bytes.iter().take(16).rev().fold(0, |raw, &byte| raw << 8 | u128::from(byte));
    Some(match form {
        Form::Integer(bits) => bits.number(raw),
        Form::Float(FloatKind::Single) => Seen::Float(f64::from(f32::from_bits(raw as u32)).to_bits(), None),
        Form::Float(_) => Seen::Float(raw as u64, None),
        Form::Null => (raw == 0).then_some(Seen::Null)?,
        Form::Distance(_) => Seen::int(raw as i64),
        Form::Text(_) | Form::Stream => Seen::Text(SeenText {
            ty: String::new(),
            units: bytes.into_iter().map(u32::from).collect(),
            terms: None,
        }),
    })
}

fn quoted(units: &[u32]) -> String {
    literal::quoted("", units).replace("\"\n\"", "")
}

/// Much as an initialiser has it.
fn show(seen: &Seen) -> String {
    let braced = |parts: Vec<String>| format!("{{{}}}", parts.join(", "));
    match seen {
        Seen::Null => "NULL".to_owned(),
        // Neither the sign of a zero nor that of a NaN counts.
        Seen::Float(bits, _) if f64::from_bits(*bits).is_nan() => "NAN".to_owned(),
        Seen::Float(bits, _) => literal::float(f64::from_bits(*bits) + 0.0, FloatKind::Double),
        Seen::Text(text) => quoted(&text.units),
        Seen::Items(items) => match &items.items[..] {
            [only @ Seen::Object(name, _)] if name.is_empty() => format!("&{}", show(only)),
            all => braced(
                all.iter().map(show).chain((all.len() < items.length).then(|| "...".to_owned())).collect(),
            ),
        },
        Seen::Object(name, fields) => match &fields[..] {
            [] => name.clone(),
            [(_, distance)] if !name.is_empty() => format!("{name} + {distance}"),
            _ => braced(fields.iter().map(|(name, field)| format!(".{name} = {}", show(field))).collect()),
        },
        Seen::Opaque(_) => "...".to_owned(),
        other => other.to_string(),
    }
}
