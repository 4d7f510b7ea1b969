//! Models become tests, so they must read well.

use pathcomb_term::{Const, Domain, Op, Scalar, Sort, Term};

use crate::Fixture;

#[test]
fn integers_stay_near_zero_and_prefer_not_to_be_negative() {
    let mut f = Fixture::new();
    let [a, b, c, d, e] = f.ints();
    let (zero, inside) = (f.is(c, 0), f.between(d, -2, 100));
    let triple = f.linear(&[(3, e)]);
    let path = [f.lt(a, b), f.not(zero), f.not(inside), f.at_least(triple, 1000)];
    f.follow(&path);
    assert_eq!(f.numbers([a, b, c, d, e]), [0, 1, 1, -3, 334]);
}

#[test]
fn as_few_values_change_as_possible() {
    let mut f = Fixture::new();
    let items: [Term; 6] = f.ints();
    let start: Vec<Term> = items.iter().map(|&item| f.is(item, 50)).collect();
    f.follow(&start);
    let sum = f.linear(&items.map(|item| (1, item)));
    let goal = f.is(sum, 260);
    assert_eq!(f.satisfy(&[goal]).into_values().collect::<Vec<_>>(), [Const::int(10)]);
}

#[test]
fn lengths_are_short() {
    let mut f = Fixture::new();
    let [length] = f.fresh(Domain::Count, Sort::Int);
    let [x, y] = f.ints();
    let (long, short, hard) = (f.at_least(length, 5000), f.is(length, 3), f.equation(x, y));
    let instead = f.and(short, hard);
    let goal = f.or(long, instead);
    f.satisfy(&[goal]);
    assert_eq!(f.numbers([length]), [3]);
}

#[test]
fn characters_are_as_plain_as_the_path_allows() {
    let mut f = Fixture::new();
    let [code] = f.fresh(Domain::CodePoint, Sort::Int);
    let [zero] = f.ints();
    // The sum takes the conditions out of the reach of intervals.
    for subject in [code, f.add(code, zero)] {
        f.parent.clear();
        let mut path = vec![f.is(zero, 0)];
        let steps = [(97, 97, 'b'), (97, 122, 'A'), (65, 90, '0'), (48, 57, '!'), (33, 126, ' ')];
        for (low, high, expected) in steps {
            let excluded = f.between(subject, low, high);
            path.push(f.not(excluded));
            f.satisfy(&path);
            assert_eq!(f.value(code), Const::int(u32::from(expected)));
        }
        path.push(f.at_least(subject, 0xd800));
        f.satisfy(&path);
        assert_eq!(f.numbers([code]), [0xe000]);
    }
}

#[test]
fn floats_are_short_in_decimal() {
    let mut f = Fixture::new();
    let [x] = f.fresh(Domain::Any, Sort::Float64);
    let (three, low, high) = (f.float64(3.0), f.float64(41.25), f.float64(41.26));
    let triple = f.mul(x, three);
    let path = [f.lt(low, triple), f.lt(triple, high)];
    f.follow(&path);
    assert!([13.751, 13.752, 13.753].map(Const::float64).contains(&f.value(x)), "{:?}", f.value(x).as_f64());
}

#[test]
fn arrays_hold_only_what_is_asked_for() {
    let mut f = Fixture::new();
    let [array] = f.fresh(Domain::Any, Sort::Array(Scalar::Int, Scalar::Int));
    let [index] = f.ints();
    let element = f.apply(Op::Select, &[array, index]);
    let path = [f.at_least(index, 2), f.is(element, 7)];
    f.follow(&path);
    let Const::Array(value) = f.value(array) else { panic!("not an array") };
    assert_eq!(value.entries, [(Const::int(2), Const::int(7))].into());
}
