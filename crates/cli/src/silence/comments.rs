//! `pathcomb: ignore` in a comment.

use std::collections::HashSet;

use pathcomb_model::FindingKind;
use pathcomb_rules::suggestion;

use crate::source::{Kind, Syntax, tokens};

const KINDS: [FindingKind; 15] = {
    use FindingKind::*;
    [
        OutOfBounds,
        NullDereference,
        UseAfterFree,
        DoubleFree,
        InvalidFree,
        Leak,
        Uninitialized,
        DivisionByZero,
        Overflow,
        Assertion,
        Exception,
        Crash,
        Hang,
        Rule,
        Difference,
    ]
};

/// The marks of one file.
#[derive(Default)]
pub struct Marks {
    /// Each line, with a kind or for all.
    silenced: HashSet<(u32, Option<FindingKind>)>,
    /// Each with its line.
    pub mistakes: Vec<(u32, String)>,
}

impl Marks {
    pub fn read(text: &str, syntax: Syntax) -> Marks {
        let (comments, code): (Vec<_>, Vec<_>) =
            tokens(text, syntax).into_iter().partition(|token| token.kind == Kind::Comment);
        let code: HashSet<u32> = code.iter().flat_map(|token| [token.line, token.last_line]).collect();
        let mut marks = Marks::default();
        for comment in comments {
            let own = [comment.line, comment.last_line].into_iter().find(|line| code.contains(line));
            for (at, lead) in comment.text.match_indices("pathcomb:") {
                let Some(rest) = comment.text[at + lead.len()..].trim_start().strip_prefix("ignore") else {
                    continue;
                };
                if let Err(mistake) = marks.add(own.unwrap_or(comment.last_line + 1), rest) {
                    marks.mistakes.push((comment.line, mistake));
                }
            }
        }
        marks
    }

    /// Takes what follows `ignore`.
    fn add(&mut self, line: u32, rest: &str) -> Result<(), String> {
        let Some(list) = rest.trim_start_matches([' ', '\t']).strip_prefix('[') else {
            if rest.starts_with(|unit: char| unit.is_alphanumeric() || matches!(unit, '-' | '_' | '(')) {
                return Err("write `pathcomb: ignore` or `pathcomb: ignore[kind]`".to_owned());
            }
            self.silenced.insert((line, None));
            return Ok(());
        };
        let (list, _) = list.split_once(']').ok_or("the `[` after `pathcomb: ignore` is not closed")?;
        let mut outcome = Ok(());
        for name in list.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            if let Some(kind) = KINDS.into_iter().find(|kind| kind.to_string() == name) {
                self.silenced.insert((line, Some(kind)));
            } else {
                let advice = suggestion(name, KINDS.map(|kind| kind.to_string()));
                outcome = Err(format!("`{name}` is no kind of finding{advice}"));
            }
        }
        outcome
    }

    pub fn silences(&self, line: u32, kind: FindingKind) -> bool {
        [None, Some(kind)].into_iter().any(|kind| self.silenced.contains(&(line, kind)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn silenced(text: &str, syntax: Syntax) -> Vec<u32> {
        let marks = Marks::read(text, syntax);
        (1..20).filter(|&line| marks.silences(line, FindingKind::Leak)).collect()
    }

    #[test]
    fn a_mark_holds_for_its_own_line_or_alone_for_the_next() {
        let python = "a  # noqa # pathcomb: ignore\nb\n  #pathcomb:ignore[hang, leak] as agreed\nc\nd";
        assert_eq!(silenced(python, Syntax::Python), [1, 4]);
        let c = "/* pathcomb: ignore */ a;\nb;\n/* Known.\n * pathcomb: ignore\n */\nc;\nd = 1'0; // pathcomb: ignore";
        assert_eq!(silenced(c, Syntax::C), [1, 6, 7]);
        assert_eq!(silenced("a; // pathcomb: ignore[hang]", Syntax::Java), [0_u32; 0]);
    }

    #[test]
    fn a_mark_in_a_string_is_none() {
        let python = "a = '\\' # pathcomb: ignore'\nb = '''\n# pathcomb: ignore\n'''\nc // pathcomb: ignore";
        assert_eq!(silenced(python, Syntax::Python), [0_u32; 0]);
        let java = "a = '\"' + \"// pathcomb: ignore\";\nb = \"\"\"\n/* pathcomb: ignore */\n\"\"\";";
        assert_eq!(silenced(java, Syntax::Java), [0_u32; 0]);
    }

    #[test]
    fn a_wrong_mark_silences_nothing_and_is_reported() {
        let text = "a # pathcomb: ignore[leek]\nb # pathcomb: ignore[leak\nc # pathcomb: ignore-file";
        assert_eq!(silenced(text, Syntax::Python), [0_u32; 0]);
        let mistakes = Marks::read(text, Syntax::Python).mistakes;
        assert_eq!(mistakes.len(), 3);
        assert_eq!(mistakes[0], (1, "`leek` is no kind of finding; did you mean `leak`?".to_owned()));
    }
}
