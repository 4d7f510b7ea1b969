//! The fixture that undoes what tests change outside themselves.

use std::collections::BTreeSet;

use super::Definitions;
use super::expected::follow;
use crate::replay::protocol::{Change, ChangeKind, Observation, Setting};
use crate::replay::seen::Hop;
use crate::source::{Expr, Locals, Names, Stmt, snake_case};

/// A global with more changed parts is replaced by a deep copy.
const MOST_PARTS: usize = 4;

/// What the route leads to in the module. It starts at the module, so that it follows a global that is rebound.
pub fn subject(module: &str, route: &[Hop], names: &mut Names) -> Expr {
    route.iter().fold(names.module_object(module), follow)
}

struct Fixture<'a> {
    names: &'a mut Names,
    locals: Locals,
    before: Vec<Stmt>,
    after: Vec<Stmt>,
}

/// Defines nothing if the tests change nothing.
pub fn define<'a>(
    observations: impl Iterator<Item = &'a Observation> + Clone,
    names: &mut Names,
    definitions: &mut Definitions,
) {
    let key = |change: &'a Change| (change.module.as_str(), &change.route[..], change.kind);
    // A rebound name is restored before what it held, and that before its parts.
    let changes: BTreeSet<_> = observations.clone().flat_map(|seen| seen.changes.iter().map(key)).collect();
    let changes: Vec<_> = changes.into_iter().filter(|(_, route, _)| !route.is_empty()).collect();
    let mut fixture = Fixture { names, locals: Locals::default(), before: Vec::new(), after: Vec::new() };
    for group in changes.chunk_by(|a, b| (a.0, &a.1[0]) == (b.0, &b.1[0])) {
        let (module, route, _) = group[0];
        let is_unnamed = group.iter().any(|(_, route, _)| route.contains(&Hop::Member));
        let is_data = group
            .iter()
            .all(|(_, route, _)| matches!(route.get(1), None | Some(Hop::Index(_) | Hop::Item(_))));
        if is_unnamed || (group.len() > MOST_PARTS && is_data) {
            fixture.replace(module, &route[..1]);
        } else {
            group.iter().for_each(|&(module, route, kind)| fixture.restore(module, route, kind));
        }
    }
    let settings: BTreeSet<Setting> = observations.flat_map(|seen| seen.settings.iter().copied()).collect();
    settings.into_iter().for_each(|setting| fixture.setting(setting));

    let Fixture { names, before: mut body, after, .. } = fixture;
    if !after.is_empty() {
        body.push(Stmt::Keyword("yield"));
        body.extend(after);
    }
    if !body.is_empty() {
        let decorator = names.module("pytest").method("fixture", [Expr::boolean(true).keyword("autouse")]);
        let name = names.define("fresh_state");
        definitions.function(
            vec![decorator],
            &name,
            &[],
            "Keep what one test changes from reaching the next.",
            &body,
        );
    }
}

impl Fixture<'_> {
    fn save(&mut self, hint: &str, value: Expr) -> Expr {
        let name = self.locals.fresh(&format!("saved_{}", snake_case(hint)), self.names);
        self.before.push(Stmt::assign(&name, value));
        Expr::Name(name)
    }

    fn replace(&mut self, module: &str, route: &[Hop]) {
        let place = subject(module, route, self.names);
        let saved = self.save(last_name(route), place.clone());
        let copy = self.names.module("copy").method("deepcopy", [saved.clone()]);
        self.before.push(Stmt::Assign(place.clone(), "=", copy));
        self.after.push(Stmt::Assign(place, "=", saved));
    }

    fn refill(&mut self, hint: &str, place: Expr, method: &str) {
        let saved = self.save(hint, place.clone().method("copy", []));
        self.after.extend([place.clone().method("clear", []), place.method(method, [saved])].map(Stmt::Expr));
    }

    fn restore(&mut self, module: &str, route: &[Hop], kind: ChangeKind) {
        let (place, hint) = (subject(module, route, self.names), last_name(route));
        match kind {
            ChangeKind::Assigned => {
                let saved = self.save(hint, place.clone());
                self.after.push(Stmt::Assign(place, "=", saved));
            }
            // Assigning first spares the question whether this test has added it.
            ChangeKind::Added => {
                self.after.extend([Stmt::Assign(place.clone(), "=", Expr::none()), Stmt::Delete(place)])
            }
            ChangeKind::List => {
                let saved = self.save(hint, place.clone().method("copy", []));
                self.after.push(Stmt::Assign(place.index(Expr::atom(":")), "=", saved));
            }
            ChangeKind::Dict => self.refill(hint, place, "update"),
            ChangeKind::Deque => self.refill(hint, place, "extend"),
            ChangeKind::Iterator => {
                let copies = self.names.member("itertools", "tee").call([place.clone()]);
                let copies = self.save(hint, copies);
                self.before.push(Stmt::Assign(place.clone(), "=", copies.clone().index(Expr::atom(0))));
                self.after.push(Stmt::Assign(place, "=", copies.index(Expr::atom(1))));
            }
            ChangeKind::Random => {
                let saved = self.save(hint, place.clone().method("getstate", []));
                self.after.push(Stmt::Expr(place.method("setstate", [saved])));
            }
            ChangeKind::Cache => self.before.push(Stmt::Expr(place.method("cache_clear", []))),
        }
    }

    fn setting(&mut self, setting: Setting) {
        match setting {
            Setting::Environment => {
                let variables = self.names.module("os").attribute("environ");
                self.refill("environment", variables, "update");
            }
            Setting::Decimal => {
                let decimal = self.names.module("decimal");
                let saved = self.save("context", decimal.clone().method("getcontext", []).method("copy", []));
                self.after.push(Stmt::Expr(decimal.method("setcontext", [saved])));
            }
            Setting::Path => {
                let path = self.names.module("sys").attribute("path");
                let saved = self.save("path", path.clone().method("copy", []));
                self.after.push(Stmt::Assign(path.index(Expr::atom(":")), "=", saved));
            }
            Setting::Mask => {
                let os = self.names.module("os");
                let saved = self.save("mask", os.clone().method("umask", [Expr::atom("0o022")]));
                self.after.push(Stmt::Expr(os.method("umask", [saved])));
            }
            Setting::Signals => {
                let signal = self.names.module("signal");
                for name in ["SIGINT", "SIGTERM"] {
                    let number = signal.clone().attribute(name);
                    let saved = self.save(name, signal.clone().method("getsignal", [number.clone()]));
                    self.after.push(Stmt::Expr(signal.clone().method("signal", [number, saved])));
                }
            }
            Setting::Logging => {
                let logging = self.names.module("logging");
                let level = logging.clone().attribute("root").attribute("manager").attribute("disable");
                let saved = self.save("level", level);
                self.after.push(Stmt::Expr(logging.method("disable", [saved])));
            }
            Setting::Garbage => {
                self.after.insert(0, Stmt::Expr(self.names.module("gc").method("collect", [])));
            }
            Setting::Recursion => {
                let sys = self.names.module("sys");
                let saved = self.save("limit", sys.clone().method("getrecursionlimit", []));
                self.after.push(Stmt::Expr(sys.method("setrecursionlimit", [saved])));
            }
        }
    }
}

fn last_name(route: &[Hop]) -> &str {
    let names = route
        .iter()
        .filter_map(|hop| if let Hop::Attribute(name) = hop { Some(name.as_str()) } else { None });
    names.rev().find(|name| !name.ends_with("__") && *name != "cell_contents").unwrap_or("state")
}
