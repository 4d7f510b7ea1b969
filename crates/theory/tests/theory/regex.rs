use pathcomb_theory::{Anchor, Anchoring, CharClass, Look, Pattern, Regex, TooLarge};

use crate::world::{in_worlds, points};

type Spans = Vec<Option<(usize, usize)>>;
type Then<'a> = &'a dyn Fn(usize, &Spans) -> Option<Spans>;

/// A plain backtracking matcher.
fn run(pattern: &Pattern, text: &[u32], at: usize, spans: &Spans, then: Then<'_>) -> Option<Spans> {
    match pattern {
        Pattern::Class(class) => {
            text.get(at).filter(|&&unit| class.has(unit)).and_then(|_| then(at + 1, spans))
        }
        Pattern::Sequence(parts) => match parts.split_first() {
            None => then(at, spans),
            Some((first, rest)) => run(first, text, at, spans, &|at, spans| {
                run(&Pattern::Sequence(rest.to_vec()), text, at, spans, then)
            }),
        },
        Pattern::Either(options) => options.iter().find_map(|option| run(option, text, at, spans, then)),
        Pattern::Repeat { max: Some(0), .. } => then(at, spans),
        Pattern::Repeat { body, min, max, greedy } => {
            let (fewer, max) = (min.saturating_sub(1), max.map(|max| max - 1));
            let rest = Pattern::Repeat { body: body.clone(), min: fewer, max, greedy: *greedy };
            let after_turn = |next, spans: &Spans| {
                if next == at && *min == 0 { then(next, spans) } else { run(&rest, text, next, spans, then) }
            };
            let turn = || run(body, text, at, spans, &after_turn);
            match (min, greedy) {
                (0, true) => turn().or_else(|| then(at, spans)),
                (0, false) => then(at, spans).or_else(turn),
                _ => turn(),
            }
        }
        Pattern::Group(number, body) => run(body, text, at, spans, &|end, spans| {
            let mut spans = spans.clone();
            spans[*number] = Some((at, end));
            then(end, &spans)
        }),
        Pattern::Anchor(anchor) => {
            (at == if *anchor == Anchor::Start { 0 } else { text.len() }).then(|| then(at, spans))?
        }
        Pattern::Look { look, negated, body } => {
            let from = if let Look::Behind(width) = look { at.checked_sub(*width) } else { Some(at) };
            let seen = from.and_then(|from| run(body, text, from, spans, &|_, spans| Some(spans.clone())));
            (seen.is_some() != *negated).then(|| then(at, spans))?
        }
    }
}

fn random_pattern(random: &mut fastrand::Rng, depth: usize, groups: &mut usize) -> Pattern {
    let class = CharClass::chars(["a", "b", "ab", "bc"][random.usize(..4)]);
    let (kind, min, greedy) =
        (random.usize(..if depth == 0 { 3 } else { 16 }), random.usize(..5) / 2, random.bool());
    let max = random.bool().then(|| min + random.usize(1..3));
    let mut part = || random_pattern(random, depth - 1, groups);
    match kind {
        0..3 => Pattern::Class(class),
        3..6 => Pattern::Sequence(vec![part(), part()]),
        6 => Pattern::Either(vec![part(), part()]),
        7 => Pattern::Either(vec![Pattern::literal(""), part()]),
        8..11 => Pattern::Repeat { body: Box::new(part()), min, max, greedy },
        11..14 => {
            let body = Box::new(part());
            *groups += 1;
            Pattern::Group(*groups, body)
        }
        14 => Pattern::Anchor(if greedy { Anchor::Start } else { Anchor::End }),
        _ => match min {
            0 => part().looking(Look::Ahead, greedy),
            1 => Pattern::Class(class).looking(Look::Behind(1), greedy),
            _ => Pattern::boundary(&class, greedy),
        },
    }
}

#[test]
fn matches_and_groups_agree_with_backtracking() {
    in_worlds(6000, |w| {
        let mut count = 0;
        let pattern = random_pattern(&mut w.random, 4, &mut count);
        let (regex, word) = (Regex::new(&pattern).unwrap(), points(&w.word("aabbc", 5)));
        let anchoring = [Anchoring::Whole, Anchoring::Prefix, Anchoring::Anywhere][w.random.usize(..3)];
        let from = |start| {
            run(&pattern, &word, start, &vec![None; count + 1], &|end, spans| {
                let spans = [&[Some((start, end))], &spans[1..]].concat();
                (anchoring != Anchoring::Whole || end == word.len()).then_some(spans)
            })
        };
        let expected =
            if anchoring == Anchoring::Anywhere { (0..=word.len()).find_map(from) } else { from(0) };

        let needs_bound = anchoring == Anchoring::Anywhere || regex.reach().is_none() || w.random.bool();
        let text = if needs_bound { w.bounded(&word) } else { w.unbounded(&word) };
        let matching = regex.matching(&mut w.arena, &text, anchoring);
        let exists = matching.exists(&mut w.arena);
        assert_eq!(w.holds(exists), expected.is_some(), "{pattern:?} on {word:?}");
        let Some(expected) = expected else { return };
        for (number, (group, expected)) in matching.groups(&mut w.arena).into_iter().zip(expected).enumerate()
        {
            let (start, end) = text.span_of(&mut w.arena, &group.part);
            let span = w.holds(group.exists).then(|| (w.index(&start), w.index(&end)));
            assert_eq!(span, expected, "{pattern:?} on {word:?}");
            if let Some((start, end)) = span {
                assert_eq!(w.units(&group.part), word[start..end]);
                assert!(pattern.shortest(number).is_some_and(|shortest| shortest <= end - start));
                assert!(CharClass::of(word[start..end].iter().copied()).is_within(&pattern.alphabet(number)));
            }
        }
    });
}

#[test]
fn groups_of_fixed_width_have_constant_positions() {
    in_worlds(1, |w| {
        let digits = Pattern::Class(CharClass::digits(10));
        let pair = Pattern::Repeat { body: Box::new(digits), min: 2, max: Some(2), greedy: true };
        let pattern = Pattern::Sequence(vec![Pattern::literal("A-"), Pattern::Group(1, Box::new(pair))]);
        let (regex, text) = (Regex::new(&pattern).unwrap(), w.unbounded(&points("A-42")));
        let group = regex.matching(&mut w.arena, &text, Anchoring::Whole).groups(&mut w.arena).remove(1);
        assert_eq!(group.part.units(&mut w.arena), [2, 3].map(|index| text.unit(&mut w.arena, index)));
    });
}

#[test]
fn huge_repeats_are_refused() {
    let repeat = |body, min| Pattern::Repeat { body: Box::new(body), min, max: Some(min), greedy: true };
    assert_eq!(Regex::new(&repeat(repeat(Pattern::literal("a"), 1000), 1000)).err(), Some(TooLarge));
    assert_eq!(Regex::new(&repeat(Pattern::literal(""), usize::MAX)).err(), Some(TooLarge));
}
