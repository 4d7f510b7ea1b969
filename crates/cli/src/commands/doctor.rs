//! `doctor`.

use pathcomb_report::printable;
use pathcomb_sandbox::Support;

use crate::arguments::{SolverChoice, Toolchain};
use crate::failure::{Status, show};
use crate::languages::{Check, LANGUAGES};

/// All is well with the solver, the sandbox, one language, and any toolchain that the user has named.
pub fn doctor(toolchain: &Toolchain, solver: &SolverChoice) -> Status {
    show(&format!("pathcomb {}\n", env!("CARGO_PKG_VERSION")));
    let sandbox = toolchain.sandbox().map_err(|error| error.to_string());
    let sandbox =
        sandbox.map(|it| if it.is_confined() { Support::probe().to_string() } else { "off".to_owned() });
    let solver = solver.solver().version().map_err(|error| error.to_string());
    let mut is_well = lines(&[("solver", solver), ("sandbox", sandbox)]);
    let mut has_language = false;
    for language in LANGUAGES {
        let examination = language.examine(toolchain);
        show(&format!("\nfor {}:\n", language.name()));
        let is_usable = lines(&examination.needs);
        lines(&examination.extras);
        has_language |= is_usable;
        is_well &= is_usable || !examination.is_chosen;
    }
    if is_well && has_language { Status::Done } else { Status::Setup }
}

/// Whether nothing is missing.
fn lines(checks: &[Check]) -> bool {
    for (name, found) in checks {
        let (mark, text) = found.as_ref().map_or_else(|advice| ("missing", advice), |text| ("ok", text));
        show(&format!("{name:<10} {mark:<8} {}\n", printable(text)));
    }
    checks.iter().all(|(_, found)| found.is_ok())
}
