//! The tests that are left, as the body of a file.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write;

use pathcomb_model::Finding;

use super::draft::Draft;
use crate::source::{Document, Prelude, entry, indented, literal};

/// A case on its way to becoming a test.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    pub target: usize,
    /// The error says why it is left out.
    pub draft: Result<Draft, String>,
    pub dropped_checks: BTreeSet<usize>,
    pub bug: Option<&'a Finding>,
}

#[derive(Default)]
pub struct Body {
    pub text: String,
    /// For each entry that is in it, the name of its test.
    pub names: Vec<Option<String>>,
    /// For each line of the tests, its entry and the check that it is part of.
    pub lines: Vec<(usize, Option<usize>)>,
}

impl Body {
    pub fn new(document: &Document<'_>, prelude: &Prelude, entries: &[Entry<'_>]) -> Body {
        let mut body = Body { names: vec![None; entries.len()], ..Body::default() };
        let mut order: Vec<(usize, &Draft)> = entries
            .iter()
            .enumerate()
            .filter_map(|(index, it)| Some((index, it.draft.as_ref().ok()?)))
            .collect();
        order.sort_by_key(|&(index, _)| (entries[index].bug.is_some(), entries[index].target));
        let (mut taken, mut counts, mut table) = (HashSet::new(), HashMap::new(), String::new());
        for (index, draft) in order {
            let is_kept = |check| !entries[index].dropped_checks.contains(&check);
            let wish = draft.name(is_kept);
            let count = counts.entry(wish.clone()).or_insert(0);
            let names = std::iter::repeat_with(|| {
                *count += 1;
                document.vocabulary.free(&match *count {
                    1 => format!("test_{wish}"),
                    _ => format!("test_{wish}_case_{count}"),
                })
            });
            let name = names.into_iter().find(|name| taken.insert(name.clone())).unwrap_or_default();
            body.add(&format!("static void {name}(void) {{\n"), index, None);
            for (statement, check) in draft.statements(is_kept) {
                body.add(&indented(&statement), index, check);
            }
            body.add("}\n\n", index, None);
            table += &indented(&match entries[index].bug {
                Some(bug) => {
                    let reason = format!("{}:{}: {}", bug.file, bug.line, bug.message);
                    format!("$KNOWN_BUG({name},\n{}),", literal::string(reason.as_bytes()))
                }
                None => format!("$TEST({name}),"),
            });
            body.names[index] = Some(name);
        }
        let [tests, count, words] =
            ["all_tests", "argc", "argv"].map(|name| match document.vocabulary.is_outer(name) {
                true => document.vocabulary.free(name),
                false => name.to_owned(),
            });
        let _ = writeln!(body.text, "static const struct $test_case {tests}[] = {{\n{table}}};\n");
        let run =
            format!("return $run_tests({tests}, sizeof {tests} / sizeof *{tests}, {words} + ({count} > 0));");
        body.text += &entry(document, prelude, &format!("int {count}, char **{words}"), &[run]);
        body
    }

    fn add(&mut self, text: &str, entry: usize, check: Option<usize>) {
        self.lines.extend(text.matches('\n').map(|_| (entry, check)));
        self.text += text;
    }
}
