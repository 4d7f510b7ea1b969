use pathcomb_term::{Arena, Term};
use pathcomb_theory::{CharClass, Cut, Separator, Side, Split, Text, lower_ascii, upper_ascii};

use crate::world::{World, in_worlds, points};

#[test]
fn comparisons_and_searches() {
    in_worlds(1500, |w| {
        let (a, b) = (w.word("ab", 6), w.word("ab", 3));
        let (x, y) = (w.text(&a), w.text(&b));
        let conditions = [
            (x.equals(&mut w.arena, &y), a == b),
            (x.precedes(&mut w.arena, &y), a < b),
            (y.precedes(&mut w.arena, &x), b < a),
            (x.starts_with(&mut w.arena, &y), a.starts_with(&b)),
            (x.ends_with(&mut w.arena, &y), a.ends_with(&b)),
            (x.contains(&mut w.arena, &y), a.contains(&b)),
            (x.all_in(&mut w.arena, &CharClass::chars("a")), !a.contains('b')),
        ];
        for (index, (condition, expected)) in conditions.into_iter().enumerate() {
            assert_eq!(w.holds(condition), expected, "condition {index} on {a:?} and {b:?}");
        }
        let count = x.count(&mut w.arena, &y);
        assert_eq!(w.int(count), a.matches(&b).count() as i64, "{b:?} in {a:?}");
        for (side, expected) in [(Side::Start, a.find(&b)), (Side::End, a.rfind(&b))] {
            let found = x.find(&mut w.arena, &y, side);
            assert_eq!(w.holds(found.exists), expected.is_some());
            let Some(index) = expected else { continue };
            let (start, end) = x.span_of(&mut w.arena, &found.part);
            assert_eq!((w.index(&start), w.index(&end)), (index, index + b.len()));
            let (before, after) = (x.before(&mut w.arena, &found.part), x.after(&mut w.arena, &found.part));
            assert_eq!((&*w.string(&before), &*w.string(&after)), (&a[..index], &a[index + b.len()..]));
        }
    });
}

#[test]
fn slices_and_indices() {
    in_worlds(3000, |w| {
        let a = w.word("abcdef", 6);
        let mut cut = || match (w.random.usize(..8), w.random.bool()) {
            (distance, true) => (Cut::FromStart(w.offset(distance)), distance.min(a.len())),
            (distance, false) => (Cut::FromEnd(distance), a.len().saturating_sub(distance)),
        };
        let ((from, start), (to, end)) = (cut(), cut());
        let needs_bound = matches!(from, Cut::FromEnd(_)) || w.random.bool();
        let x = if needs_bound { w.text(&a) } else { w.unbounded(&points(&a)) };
        let slice = x.slice(&mut w.arena, &from, &to);
        assert_eq!(w.string(&slice), a[start..end.max(start)], "{a:?} {from:?} {to:?}");

        let (x, step) = (w.text(&a), w.random.usize(1..4));
        let stepped = x.reversed(&mut w.arena).step_by(&mut w.arena, step);
        assert_eq!(w.string(&stepped), a.chars().rev().step_by(step).collect::<String>());
        for (index, byte) in a.bytes().enumerate() {
            let term = w.number(index);
            let units = [x.unit_at(&mut w.arena, term), x.unit_from_end(&mut w.arena, a.len() - index)];
            assert_eq!(units.map(|unit| w.int(unit)), [i64::from(byte); 2]);
        }
    });
}

#[test]
fn unbounded_texts_join_and_compare_with_constants() {
    in_worlds(500, |w| {
        let (words, other) = ([w.word("ab", 2), w.word("ab", 2), w.word("ab", 2)], w.word("ab,", 4));
        let parts = [w.unbounded(&points(&words[0])), w.text(&words[1]), w.unbounded(&points(&words[2]))];
        let (joined, expected) =
            (Text::literal(&mut w.arena, ",").join(&mut w.arena, &parts), words.join(","));
        assert_eq!(w.string(&joined), expected);
        let constant = Text::literal(&mut w.arena, &other);
        let (starts, less) =
            (joined.starts_with(&mut w.arena, &constant), joined.precedes(&mut w.arena, &constant));
        assert_eq!((w.holds(starts), w.holds(less)), (expected.starts_with(&other), expected < other));
    });
}

#[test]
fn constant_offsets_cost_nothing() {
    in_worlds(1, |w| {
        let text = w.unbounded(&points("abcdef"));
        let unit =
            text.skip(&mut w.arena, 2).take(&mut w.arena, 3).skip(&mut w.arena, 1).unit(&mut w.arena, 1);
        assert_eq!(unit, text.unit(&mut w.arena, 4));
    });
}

#[test]
fn repeated_joining_of_bounded_texts_stays_shallow() {
    in_worlds(1, |w| {
        let mut text = w.unbounded(&points("a")).narrowed(&mut w.arena, 0, Some(2));
        for _ in 0..100 {
            let parts = [text, Text::literal(&mut w.arena, "b")];
            text = Text::concat(&mut w.arena, &parts);
        }
        assert!(text.depth() < 20);
        assert_eq!(w.string(&text), format!("a{}", "b".repeat(100)));
    });
}

#[test]
fn rewriting() {
    in_worlds(1000, |w| {
        let (a, old, new) = (w.word("aab", 6), w.word("ab", 2), w.word("ac", 2));
        let (x, y, z) = (w.text(&a), w.text(&old), w.text(&new));
        let limit = w.random.bool().then(|| w.random.usize(..3));
        let replaced = x.replace(&mut w.arena, &y, &z, limit);
        assert_eq!(w.string(&replaced), a.replacen(&old, &new, limit.unwrap_or(99)), "{a:?} {old:?} {new:?}");

        let table = [(CharClass::chars("a"), points(&new)), (CharClass::chars("x"), points("y"))];
        let translated = x.translate(&mut w.arena, &table);
        assert_eq!(w.string(&translated), a.replace('a', &new));

        let (fill, width) = (w.arena.int(b'*'), w.random.usize(..8));
        let padded = x.padded(&mut w.arena, width, fill, |missing| missing / 2);
        assert_eq!(w.string(&padded), format!("{a:*^width$}"));

        let class = CharClass::chars("a");
        let (left, right) =
            (x.strip(&mut w.arena, &class, Side::Start), x.strip(&mut w.arena, &class, Side::End));
        assert_eq!(
            (&*w.string(&left), &*w.string(&right)),
            (a.trim_start_matches('a'), a.trim_end_matches('a'))
        );

        let flag = w.random.u8(..2);
        let condition = w.number(flag);
        let condition = w.arena.is(condition, 1);
        let chosen = Text::choose(&mut w.arena, condition, &x, &y);
        assert_eq!(w.string(&chosen), if flag == 1 { a } else { old });
    });
}

#[test]
fn case_mapping() {
    type Change = fn(&mut Arena, Term) -> Term;
    in_worlds(200, |w| {
        let a = w.word("azAZ@[`{é", 6);
        let x = w.text(&a);
        for (change, expected) in
            [(lower_ascii as Change, a.to_ascii_lowercase()), (upper_ascii, a.to_ascii_uppercase())]
        {
            let changed = x.map(&mut w.arena, change);
            assert_eq!(w.string(&changed), expected);
        }
        let title = w.text("aB cD").capitalize_unless_after(&mut w.arena, &CharClass::ascii_letters());
        assert_eq!(w.string(&title), "Ab Cd");
    });
}

fn check_split(w: &mut World, expected: &[&str], split: impl Fn(&mut Arena, usize) -> Split) {
    let right = split(&mut w.arena, expected.len());
    assert!(right.decisions.iter().all(|&(condition, value)| w.holds(condition) == value), "{expected:?}");
    assert_eq!(right.parts.iter().map(|part| w.string(part)).collect::<Vec<_>>(), expected);
}

#[test]
fn splitting() {
    in_worlds(600, |w| {
        let (a, separator) = (w.word("a,,", 7), [",", ",,", "a,"][w.random.usize(..3)]);
        let (x, y, limit) = (w.text(&a), w.text(separator), w.random.usize(..5));
        let by_text = |side| {
            let (x, y) = (&x, &y);
            move |arena: &mut Arena, count| x.split(arena, Separator::Text(y), side, Some(limit), count)
        };
        check_split(w, &a.splitn(limit + 1, separator).collect::<Vec<_>>(), by_text(Side::Start));
        check_split(w, &a.rsplitn(limit + 1, separator).collect::<Vec<_>>(), by_text(Side::End));

        let (class, mut words) = (CharClass::chars(","), a.split(',').collect::<Vec<_>>());
        words.retain(|word| !word.is_empty());
        for side in [Side::Start, Side::End] {
            check_split(w, &words, |arena, count| x.split(arena, Separator::Run(&class), side, None, count));
            let wrong = x.split(&mut w.arena, Separator::Run(&class), side, None, words.len() + 1);
            assert!(wrong.decisions.iter().any(|&(condition, value)| w.holds(condition) != value));
            words.reverse();
        }

        let a =
            (0..w.random.usize(..5)).map(|_| ["a", "\n", "\r\n"][w.random.usize(..3)]).collect::<String>();
        let (x, breaks) = (w.text(&a), CharClass::chars("\r\n"));
        check_split(w, &a.lines().collect::<Vec<_>>(), |arena, count| x.lines(arena, &breaks, false, count));
        let kept: Vec<_> = a.split_inclusive('\n').collect();
        check_split(w, &kept, |arena, count| x.lines(arena, &breaks, true, count));
    });
}
