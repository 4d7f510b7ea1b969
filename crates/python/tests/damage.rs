//! Native code under test can write over a trace, so no bytes may harm the process that reads them.
//!
//! `PATHCOMB_FUZZ_SECONDS` makes the test go on for that long.

#[allow(dead_code)]
#[path = "executor/support.rs"]
mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use fastrand::Rng;
use pathcomb_model::{TypeId, Value, Watch, wire};
use pathcomb_python_wire::decode_trace;
use pathcomb_term::Arena;

const ROUNDS: u64 = 5_000;
const LARGEST_ALLOCATION: usize = 64 << 20;
const SOURCE: &str = "
def mixed(n: int, x: float, text: str, items: list[int]):
    if n * n % 7 > 2 and x / 3 < n and text.startswith('a') and items[n >> 9] & 5:
        return {'sum': [sum(items), (x, f'{n}')], 'text': text.upper()}
    return 2 ** (n % 9) << 70, 1 // n
";

/// Notes the largest single allocation.
struct Measuring(AtomicUsize);

// SAFETY: every request goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Measuring {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_max(layout.size(), Relaxed);
        // SAFETY: the caller's promises are those that it needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the memory came from the same allocator.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Measuring = Measuring(AtomicUsize::new(0));

fn real_traces() -> Vec<Vec<u8>> {
    let mut subject = support::load(SOURCE);
    let ty = |name: &str| {
        TypeId::at(subject.program().types.iter().position(|ty| ty.symbol.expression == name).unwrap())
    };
    let cases = [2, 0, -1].map(|n| {
        let items = Value::Collection(ty("list"), vec![Value::int(1), Value::int(4)]);
        subject.case("mixed", [Value::int(n), Value::float(0.5), Value::Text(ty("str"), vec![97, 98]), items])
    });
    let watches = [false, true].map(|terms| Watch { terms, ending: true, ..Watch::default() });
    let traces = watches.iter().flat_map(|watch| subject.execute_all(&cases, watch));
    traces.map(|trace| wire::encode(&trace).unwrap()).collect()
}

fn damage(bytes: &mut Vec<u8>, others: &[Vec<u8>], rng: &mut Rng) {
    let at = rng.usize(..bytes.len());
    let end = (at + rng.usize(1..12)).min(bytes.len());
    match rng.u32(..16) {
        0..5 => bytes[at] = rng.u8(..32),
        5..8 => bytes[at] ^= 1 << rng.u32(..8),
        8..10 => bytes[at] = rng.u8(..),
        // A huge count, index or number.
        10..12 => {
            drop(bytes.splice(at..=at, std::iter::repeat_n(0xff, rng.usize(1..10)).chain([rng.u8(..16)])))
        }
        12 if end - at < bytes.len() => drop(bytes.drain(at..end)),
        // Repeating the start of a value nests it.
        13 => {
            let repeats = bytes[at..end].repeat(1 << rng.u32(..14));
            bytes.splice(at..at, repeats);
        }
        _ => {
            let other = &others[rng.usize(..others.len())];
            let from = rng.usize(..other.len());
            bytes.splice(at..end, other[from..].iter().copied().take(rng.usize(1..200)));
        }
    }
}

#[test]
fn a_damaged_trace_is_read_or_refused() {
    let seconds = std::env::var("PATHCOMB_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let (traces, end) = (real_traces(), Instant::now() + Duration::from_secs(seconds));
    let (mut round, mut accepted) = (0, 0);
    while round < ROUNDS || Instant::now() < end {
        let mut rng = Rng::with_seed(round);
        let mut bytes = traces[rng.usize(..traces.len())].clone();
        (0..rng.u32(1..4)).for_each(|_| damage(&mut bytes, &traces, &mut rng));
        let read = decode_trace(&bytes).and_then(|mut trace| trace.import(&mut Arena::new()).ok());
        accepted += u64::from(read.is_some());
        assert!(ALLOCATOR.0.load(Relaxed) <= LARGEST_ALLOCATION, "round {round} asks for too much memory");
        round += 1;
    }
    println!("{accepted} of {round} damaged traces were read");
    assert!(accepted > round / 20 && accepted < round / 10 * 9, "{accepted} of {round} were read");
}
