//! Reads what sanitizers and the C library say about a failure.

use std::path::Path;

use pathcomb_model::FindingKind::{self, *};

use super::process::{Ending, Ran};
use super::symbols::Place;
use crate::rules::BROKEN;

/// Starts each report of `leaks.c`.
const LEAK: &str = "pathcomb: a block is lost";
const MAX_REPORTS: usize = 200;
const MAX_FRAMES: usize = 24;

/// By a part of the headline, the findings that a report of AddressSanitizer's shows. An access that is far out of
/// bounds may land anywhere.
const ADDRESS: [(&str, &[FindingKind]); 14] = [
    ("double-free", &[DoubleFree]),
    ("attempting free", &[InvalidFree]),
    ("use-after", &[UseAfterFree, OutOfBounds]),
    ("stack-overflow", &[Crash, OutOfBounds]),
    ("stack-buffer", &[OutOfBounds, UseAfterFree]),
    ("buffer-", &[OutOfBounds]),
    ("negative-size", &[OutOfBounds]),
    ("unknown-crash", &[OutOfBounds, Crash]),
    ("param-overlap", &[OutOfBounds, Crash]),
    ("SEGV", FAULT),
    ("BUS", FAULT),
    ("FPE", &[DivisionByZero, Overflow]),
    ("ABRT", &[Assertion, Crash]),
    ("", &[Crash]),
];
const FAULT: &[FindingKind] = &[NullDereference, Crash, OutOfBounds, InvalidFree];
const UNDEFINED: [(&str, &[FindingKind]); 5] = [
    ("division by zero", &[DivisionByZero]),
    ("out of bounds", &[OutOfBounds]),
    ("null pointer", &[NullDereference]),
    ("unreachable", &[Crash]),
    ("", &[Overflow, Crash]),
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// The findings that it could stand for.
    pub kinds: &'static [FindingKind],
    pub headline: String,
    /// Those of its first stack that are in the program, the innermost first.
    pub addresses: Vec<u64>,
    /// Where it happened, the innermost first, as far as that is known.
    pub places: Vec<Place>,
}

/// All the failures of a run, in order.
pub fn reports(ran: &Ran, program: &Path) -> Vec<Report> {
    let (mut reports, mut takes_frames) = (Vec::<Report>::new(), false);
    let module = format!("({}+0x", program.display());
    for line in ran.stderr.lines() {
        if let Some(report) = headline(line).filter(|_| reports.len() < MAX_REPORTS) {
            takes_frames = report.places.is_empty();
            reports.push(report);
        } else if let Some(report) = reports.last_mut().filter(|_| takes_frames) {
            report.addresses.extend(address(line, &module));
            let has_ended = line.is_empty() && !report.addresses.is_empty() || line.starts_with("SUMMARY");
            takes_frames = !has_ended && report.addresses.len() < MAX_FRAMES;
        }
    }
    // The line in an assertion's message is the preprocessor's, so a stack says more.
    let assertion = ran.stderr.lines().rev().find_map(|line| line.find("Assertion `").map(|at| &line[at..]));
    reports.extend(bare(ran).filter(|_| reports.last().is_none_or(|last| !last.kinds.contains(&Assertion))));
    for report in reports.iter_mut().filter(|report| report.kinds.contains(&Assertion)) {
        report.headline =
            assertion.map_or(report.headline.clone(), |text| text.trim_end_matches('.').to_owned());
    }
    reports
}

fn headline(line: &str) -> Option<Report> {
    let report = |kinds, headline: String| Report { kinds, headline, ..Report::default() };
    let lookup = |table: &[(&str, &'static [FindingKind])], text: &str| {
        table.iter().find(|(part, _)| text.contains(part)).map_or(&[][..], |(_, kinds)| kinds)
    };
    if let Some((_, text)) = line.split_once(BROKEN) {
        Some(report(&[Rule], text.to_owned()))
    } else if let Some((_, text)) = line.split_once("==ERROR: AddressSanitizer: ") {
        let what =
            text.split(" on 0x").next()?.split(" on address 0x").next()?.split(" on unknown").next()?;
        let what = what.split(':').next()?;
        Some(report(lookup(&ADDRESS, what), format!("AddressSanitizer reports {what}")))
    } else if line.contains("MemorySanitizer: use-of-uninitialized-value") && !line.starts_with("SUMMARY") {
        Some(report(&[Uninitialized], "MemorySanitizer reports the use of an uninitialised value".to_owned()))
    } else if let Some((_, text)) =
        line.split_once("==ERROR: ").and_then(|(_, rest)| rest.split_once("Sanitizer: "))
    {
        let what = text.split(' ').next()?;
        Some(report(lookup(&ADDRESS, what), format!("the process dies of {what}")))
    } else if line.ends_with(LEAK) {
        Some(report(&[Leak], "a block is lost".to_owned()))
    } else {
        let (place, what) = line.split_once(": runtime error: ")?;
        let mut parts = place.rsplitn(3, ':').skip(1);
        let (number, file) = (parts.next()?.parse().ok()?, parts.next()?);
        // The program may have left a line unfinished.
        let starts = file.char_indices().map(|(start, _)| &file[start..]).take(400);
        let places =
            starts.filter(|rest| Path::new(rest).is_file()).take(1).map(|file| Place::new(file, number));
        let headline = format!("UndefinedBehaviorSanitizer reports {what}");
        Some(Report { places: places.collect(), ..report(lookup(&UNDEFINED, what), headline) })
    }
}

fn address(line: &str, module: &str) -> Option<u64> {
    let (_, rest) = line.trim_start().strip_prefix('#')?.split_once(module)?;
    u64::from_str_radix(rest.split(')').next()?, 16).ok()
}

/// What a run's end says by itself.
fn bare(ran: &Ran) -> Option<Report> {
    let says = |words: &str| ran.stderr.contains(words);
    let (kinds, headline): (&[FindingKind], _) = match ran.ending {
        Ending::Endless => (&[Hang], "it does not end"),
        Ending::Signalled(libc::SIGABRT) if says("double free") => {
            (&[DoubleFree], "libc reports a double free")
        }
        Ending::Signalled(libc::SIGABRT) if says("(): invalid pointer") => {
            (&[InvalidFree], "libc refuses to free it")
        }
        Ending::Signalled(libc::SIGABRT) => (&[Assertion, Crash], "the process dies of SIGABRT"),
        Ending::Signalled(libc::SIGSEGV) => (FAULT, "the process dies of SIGSEGV"),
        Ending::Signalled(libc::SIGBUS) => (FAULT, "the process dies of SIGBUS"),
        Ending::Signalled(libc::SIGFPE) => (&[DivisionByZero, Overflow], "the process dies of SIGFPE"),
        Ending::Signalled(libc::SIGILL | libc::SIGTRAP) => (&[Crash], "the process traps"),
        _ => return None,
    };
    Some(Report { kinds, headline: headline.to_owned(), ..Report::default() })
}

#[cfg(test)]
mod tests {
    use pathcomb_sandbox::Effects;

    use super::*;

    fn read(ending: Ending, stderr: &str) -> Vec<Report> {
        let ran = Ran {
            ending,
            stdout: Vec::new(),
            stderr: stderr.to_owned(),
            effects: Effects::default(),
            has_litter: false,
        };
        reports(&ran, Path::new("/a b/7"))
    }

    #[test]
    fn only_the_first_stack_and_only_the_program_count() {
        let text = "==5==ERROR: AddressSanitizer: heap-use-after-free on address 0x60 at pc 0x55\nREAD of size 1\n    \
            #0 0x55  (/a b/7+0x1f) (BuildId: 3)\n    #1 0x7f  (/lib/libc.so.6+0x27)\n    #2 0x56  (/a b/7+0x2a)\n\n\
            freed by thread T0 here:\n    #0 0x57  (/a b/7+0x3b)\n";
        let [report] = &read(Ending::Exited(1), text)[..] else { panic!("one report was expected") };
        assert_eq!(report.headline, "AddressSanitizer reports heap-use-after-free");
        assert_eq!((report.kinds[0], &report.addresses[..]), (UseAfterFree, &[0x1f, 0x2a][..]));
    }

    #[test]
    fn a_place_is_found_after_an_unfinished_line() {
        let reports = read(Ending::Exited(0), "warning: Cargo.toml:3:9: runtime error: division by zero\n");
        assert_eq!(
            (reports[0].kinds, &reports[0].places),
            (&[DivisionByZero][..], &vec![Place::new("Cargo.toml", 3)])
        );
    }

    #[test]
    fn an_abort_is_named_after_its_assertion() {
        let reports =
            read(Ending::Signalled(libc::SIGABRT), "7: a.c:4: int f(): Assertion `n > 0' failed.\n");
        assert_eq!(reports[0].headline, "Assertion `n > 0' failed");
    }
}
