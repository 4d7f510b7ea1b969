//! `isdigit` and the other tests of what a text is made of.

use pathcomb_term::{Arena, Term};
use pathcomb_theory::{CharClass, Text};
use pyo3::prelude::*;

use super::operand::{pure, receiver};
use super::{classes, register_methods};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::registry::Registry;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    let names =
        ["isalnum", "isalpha", "isascii", "isdecimal", "isdigit", "isnumeric", "isprintable", "isspace"];
    register_methods(registry, &names, is_made_of)?;
    register_methods(registry, &["islower", "isupper", "istitle", "isidentifier"], has_form)
}

fn is_made_of<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    pure(cx, call, |result| {
        let (subject, holds) = (receiver(cx, call)?, result.is_truthy().ok()?);
        let class = match call.name {
            "isalnum" => CharClass::digits(36),
            "isalpha" => CharClass::ascii_letters(),
            "isascii" => CharClass::ascii(),
            "isprintable" => CharClass::range(' ', '~'),
            "isspace" => classes::space(subject.is_str),
            _ => CharClass::digits(10),
        };
        let mut subject = if matches!(call.name, "isascii" | "isspace") {
            subject.bounded(cx)?
        } else {
            subject.ascii(cx)?
        };
        let least = usize::from(!matches!(call.name, "isascii" | "isprintable"));
        let condition = cx.terms(|arena| {
            let all = if subject.alphabet.is_within(&class) {
                Term::TRUE
            } else {
                subject.text.all_in(arena, &class)
            };
            let long_enough = subject.text.len().at_least(arena, least);
            arena.and(long_enough, all)
        });
        cx.decide(condition, holds);
        if holds {
            subject.restrict(cx, &class);
        }
        Some(result.clone())
    })
}

fn has_form<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    pure(cx, call, |result| {
        let text = receiver(cx, call)?.ascii(cx)?.text;
        let (small, capital) = (CharClass::range('a', 'z'), CharClass::range('A', 'Z'));
        let condition = cx.terms(|arena| {
            let parts = match call.name {
                "islower" => [text.any_in(arena, &small), text.all_in(arena, &capital.complement())],
                "isupper" => [text.any_in(arena, &capital), text.all_in(arena, &small.complement())],
                "istitle" => [text.any_in(arena, &capital), is_own_title(arena, &text)],
                _ => {
                    let starts_well = text.take(arena, 1).any_in(arena, &CharClass::digits(10).complement());
                    [starts_well, text.all_in(arena, &classes::word())]
                }
            };
            arena.all(&parts)
        });
        cx.decide(condition, result.is_truthy().ok()?);
        Some(result.clone())
    })
}

fn is_own_title(arena: &mut Arena, text: &Text) -> Term {
    text.capitalize_unless_after(arena, &CharClass::ascii_letters()).equals(arena, text)
}
