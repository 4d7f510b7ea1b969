//! Random numbers and clocks. Their results are inputs, whatever the seed.

use pathcomb_c_code::{FloatKind, FloatOp, Number, Overflow};
use pathcomb_term::Domain;
use pathcomb_theory::word::Arithmetic;

use super::operands::{load_at, optional, store_at};
use super::{Model, sizes};
use crate::calls::Invocation;
use crate::{Flow, Machine, Sign, Source, Val};

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "rand" | "random" | "lrand48" => |machine, call| noted(machine, call, |machine| draw(machine, 32)),
        "rand_r" => |machine, call| {
            let seed = machine.argument(call, 0)?;
            load_at(machine, seed, 0, 4)?;
            noted(machine, call, |machine| draw(machine, 32))
        },
        "arc4random" => |machine, call| noted(machine, call, draw_word),
        "mrand48" => |machine, call| {
            noted(machine, call, |machine| {
                draw_word(machine).map(|word| machine.resize(word, 32, 64, Sign::Signed))
            })
        },
        "arc4random_uniform" => |machine, call| {
            let limit = machine.argument(call, 0)?;
            noted(machine, call, |machine| match machine.is_nonzero(limit, 32) {
                true => draw_word(machine)
                    .and_then(|word| wrapping(machine, Arithmetic::Rem(Sign::Unsigned), word, limit)),
                false => Ok(Val::ZERO),
            })
        },
        "drand48" => |machine, call| noted(machine, call, draw_fraction),
        "srand" | "srandom" | "srand48" => {
            |machine, call| machine.ignore_argument(call, 0).map(|_| Val::ZERO)
        }
        "sleep" | "usleep" => |machine, call| machine.ignore_argument(call, 0).and_then(|_| sleep(machine)),
        "nanosleep" => |machine, call| {
            let duration = machine.argument(call, 0)?;
            machine.require_room(duration, Val::new(16), 1, false).and_then(|()| sleep(machine))
        },
        "getpid" | "getppid" => {
            |machine, call| noted(machine, call, |machine| process_id(machine, call.name))
        }
        "time" => |machine, call| {
            let (place, now) =
                (optional(machine, call, 0)?, noted(machine, call, |machine| tick(machine, SECONDS))?);
            place.map(|place| machine.store(place, 8, now)).transpose().map(|_| now)
        },
        "clock" => |machine, call| noted(machine, call, |machine| tick(machine, "processor time")),
        "gettimeofday" => |machine, call| tell_time(machine, call, 0, 1_000_000).map(|()| Val::ZERO),
        "clock_gettime" => |machine, call| tell_time(machine, call, 1, 1_000_000_000).map(|()| Val::ZERO),
        "timespec_get" => |machine, call| tell_time(machine, call, 0, 1_000_000_000).map(|()| Val::new(1)),
        "difftime" => |machine, call| {
            let [later, earlier] = [0, 1].map(|index| machine.argument(call, index));
            let whole = Number::Integer(64, Sign::Signed);
            let later = machine.convert(whole, Number::Float(FloatKind::Double), later?)?;
            let earlier = machine.convert(whole, Number::Float(FloatKind::Double), earlier?)?;
            machine.float(FloatOp::Sub, FloatKind::Double, later, earlier)
        },
        _ => return None,
    })
}

/// It changes the state, as a loop that sleeps may wait for a signal and so is no proven hang.
fn sleep(machine: &mut Machine) -> Flow<Val> {
    machine.advance("sleeps").map(|_| Val::ZERO)
}

/// Tells the transcript the result.
fn noted(
    machine: &mut Machine,
    call: &Invocation<'_>,
    result: impl FnOnce(&mut Machine) -> Flow<Val>,
) -> Flow<Val> {
    let result = result(machine)?;
    machine.note_result(call.name, result);
    Ok(result)
}

fn wrapping(machine: &mut Machine, op: Arithmetic, a: Val, b: Val) -> Flow<Val> {
    machine.integer(op, 32, Overflow::Wraps, a, b)
}

/// 31 random bits.
fn draw(machine: &mut Machine, width: u8) -> Flow<Val> {
    machine.next_word(Source::Random, Domain::Unsigned31, width)
}

/// 32 random bits.
fn draw_word(machine: &mut Machine) -> Flow<Val> {
    let (low, high) = (draw(machine, 32)?, draw(machine, 32)?);
    let high = wrapping(machine, Arithmetic::Shl, high, Val::new(31))?;
    wrapping(machine, Arithmetic::Add, low, high)
}

fn draw_fraction(machine: &mut Machine) -> Flow<Val> {
    let bits = draw(machine, 32)?;
    let number =
        machine.convert(Number::Integer(32, Sign::Signed), Number::Float(FloatKind::Double), bits)?;
    machine.float(FloatOp::Div, FloatKind::Double, number, Val::double(2f64.powi(31)))
}

/// It is drawn once, and is within what Linux allows.
fn process_id(machine: &mut Machine, name: &str) -> Flow<Val> {
    const MAX_ID: u64 = 1 << 22;
    let place = machine.scratch(("process id", name), 8)?;
    if machine.advance(("process id asked", name))? == 0 {
        let drawn = draw(machine, 64)?;
        let drawn = machine.scaled(drawn, 1, 2);
        let id = sizes::least(machine, drawn, Val::new(MAX_ID));
        machine.store(place, 8, id)?;
    }
    machine.load(place, 8)
}

const SECONDS: &str = "seconds";

/// Moves a clock on, which never goes back, and reads it.
fn tick(machine: &mut Machine, clock: &str) -> Flow<Val> {
    let (place, step) =
        (machine.scratch(clock, 8)?, machine.next_word(Source::Clock, Domain::Unsigned31, 64)?);
    let before = machine.load(place, 8)?;
    let now = sizes::sum(machine, before, step);
    machine.store(place, 8, now).map(|()| now)
}

/// Fills the struct at an argument with the seconds, and with a fraction of which a second has `parts`.
fn tell_time(machine: &mut Machine, call: &Invocation<'_>, index: usize, parts: u64) -> Flow<()> {
    let (time, seconds_at) = (machine.argument(call, index)?, machine.scratch(SECONDS, 8)?);
    let (before, seconds) = (machine.load(seconds_at, 8)?, tick(machine, SECONDS)?);
    let (fraction_at, has_moved) =
        (machine.scratch(("fraction", parts), 8)?, sizes::less(machine, before, seconds));
    let (earlier, step) =
        (machine.load(fraction_at, 8)?, machine.next_word(Source::Clock, Domain::Unsigned31, 64)?);
    let start = machine.choose(has_moved, Val::ZERO, earlier, 64);
    let fraction = sizes::sum(machine, start, step);
    let fraction = sizes::least(machine, fraction, Val::new(parts - 1));
    machine.store(fraction_at, 8, fraction)?;
    for (offset, field) in [(0, seconds), (8, fraction)] {
        machine.note_result(call.name, field);
        store_at(machine, time, offset, 8, field)?;
    }
    Ok(())
}
