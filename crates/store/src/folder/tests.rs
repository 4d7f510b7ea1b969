use pathcomb_model::{
    Call, CallId, Callable, CallableId, Case, Parameter, PortableCase, Program, Symbol, Value,
};

use super::*;

fn program(optional: bool) -> Program {
    let callable = Callable {
        symbol: Symbol { module: "m".to_owned(), expression: "f".to_owned() },
        parameters: vec![Parameter { optional, ..Parameter::default() }],
        ..Callable::default()
    };
    Program { callables: vec![callable], ..Program::default() }
}

fn entry_of(value: Value) -> Entry {
    let case = Case { calls: vec![Call { id: CallId(0), callee: CallableId(0), arguments: vec![value] }] };
    Entry { target: "f".to_owned(), bug: None, case: PortableCase::new(&case, &program(true)) }
}

fn entry(number: i32) -> Entry {
    entry_of(Value::int(number))
}

fn bug(number: i32, name: &str) -> Entry {
    Entry { bug: Some(name.to_owned()), ..entry(number) }
}

fn new_store() -> (tempfile::TempDir, Store, &'static Path) {
    let root = tempfile::tempdir().unwrap();
    let store = Store::at(root.path().join(".pathcomb"));
    (root, store, Path::new("src/m.py"))
}

#[test]
fn the_first_format_is_still_read() {
    let body = br#"{"target":"f","bug":"leak","case":{"case":{"calls":[{"id":0,"callee":0,"arguments":[{"Int":[-1,[7]]}]}]},"callables":[[0,{"module":"m","text":"f Function"}]],"types":[],"constants":[]}}"#;
    let entries = format::read(&format::sealed(body)).unwrap();
    assert_eq!(entries[0].revive(&program(true)).unwrap().calls[0].arguments, [Value::int(-7)]);
    assert_eq!(format::sealed(b"a"), b"{\"format\":1,\"checksum\":\"af63dc4c8601ec8c\"}\na");
}

#[test]
fn new_cases_supersede_the_replayed_ones_but_not_their_bugs() {
    let (_root, store, source) = new_store();
    let first = [entry(1), entry(2), bug(3, "leak"), bug(4, "hang")];
    assert!(store.save(source, &first, &[]).is_empty());
    assert!(store.save(source, &[entry(5), bug(6, "hang")], &[&first[0], &first[2]]).is_empty());
    assert_eq!(store.load(source).unwrap(), [bug(6, "hang"), bug(3, "leak"), entry(5), entry(2)]);
    assert_eq!(store.load(Path::new("other/m.py")).unwrap(), []);
}

#[test]
fn commands_at_once_lose_nothing() {
    let (root, store, source) = new_store();
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let store = Store::at(root.path().join(".pathcomb"));
            scope.spawn(move || {
                for number in 0..5 {
                    assert!(store.save(source, &[entry(10 * writer + number)], &[]).is_empty());
                    assert!(store.load(source).unwrap().len() > number as usize);
                }
            });
        }
    });
    assert_eq!(store.load(source).unwrap().len(), 20);
}

#[test]
fn a_file_that_is_cut_anywhere_is_set_aside() {
    let (_root, store, source) = new_store();
    store.save(source, &[entry(1), entry(2)], &[]);
    let (file, whole) = (store.file_of(source), fs::read(store.file_of(source)).unwrap());
    for length in 0..whole.len() {
        fs::write(&file, &whole[..length]).unwrap();
        let Err(Trouble::SetAside { aside, .. }) = store.load(source) else { panic!("{length}") };
        assert_eq!(fs::read(aside).unwrap(), whole[..length]);
        assert_eq!(store.load(source).unwrap(), []);
    }
}

#[test]
fn a_newer_format_is_left_alone() {
    let (_root, store, source) = new_store();
    store.save(source, &[], &[]);
    fs::write(store.file_of(source), "{\"format\":2}\nanything").unwrap();
    assert!(matches!(store.load(source), Err(Trouble::Newer { format: 2, .. })));
    assert!(matches!(store.save(source, &[entry(1)], &[])[..], [Trouble::Newer { .. }]));
    assert_eq!(fs::read(store.file_of(source)).unwrap(), b"{\"format\":2}\nanything");
}

#[test]
fn sizes_are_capped() {
    let (_root, mut store, source) = new_store();
    let deep = (0..200).fold(Value::int(0), |inner, _| Value::Choice(0, Box::new(inner)));
    store.save(source, &[entry_of(deep)].into_iter().chain((0..999).map(entry)).collect::<Vec<_>>(), &[]);
    assert_eq!(store.load(source).unwrap(), (0..255).map(entry).collect::<Vec<_>>());

    File::open(store.file_of(source)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    store.save(Path::new("new.py"), &[entry(1)], &[]);
    store.most_bytes = 1000;
    store.trim();
    assert_eq!([source, Path::new("new.py")].map(|it| store.load(it).unwrap().len()), [0, 1]);
}

#[test]
fn nothing_is_written_through_a_link() {
    let (root, store, source) = new_store();
    let mine = root.path().join("mine");
    store.save(source, &[], &[]);
    fs::write(&mine, "mine").unwrap();
    fs::remove_file(store.file_of(source)).unwrap();
    for link in [store.file_of(source), store.cases().join("draft")] {
        std::os::unix::fs::symlink(&mine, link).unwrap();
    }
    assert!(matches!(store.save(source, &[entry(1)], &[])[..], [Trouble::SetAside { .. }]));
    assert_eq!((fs::read(&mine).unwrap(), store.load(source).unwrap()), (b"mine".to_vec(), vec![entry(1)]));
}

#[test]
fn a_case_that_relies_on_a_lost_default_stays_behind() {
    let entry = entry_of(Value::Choice(0, Box::new(Value::Omitted)));
    assert!(entry.revive(&program(true)).is_some() && entry.revive(&program(false)).is_none());
}

/// Each input has a checksum that fits, or the reader would never get past it.
/// `PATHCOMB_FUZZ_SECONDS` makes it go on for that long.
#[test]
fn no_damage_breaks_the_reader() {
    const ROUNDS: u64 = 3000;
    const PIECES: [&str; 14] = [
        "\"Omitted\"",
        "{\"Alias\":0}",
        "{\"Scout\":1}",
        "{\"Constant\":9}",
        "{\"Object\":[0,[]]}",
        "{\"Int\":[0,[7,0]]}",
        "4294967295",
        "1e999",
        "-1",
        "[]",
        "null",
        "\\ud800",
        "\n",
        "{\"Choice\":[0,",
    ];
    let nested = |inner| Value::Choice(1, Box::new(Value::Object(CallableId(0), vec![inner])));
    let values = [
        Value::int(-7),
        Value::float(0.5),
        Value::Omitted,
        Value::Alias(pathcomb_model::Path::result(CallId(0))),
    ];
    let own = format::write(&values.map(|value| entry_of(nested(value))));
    let sample =
        include_bytes!("../../../../tests/fixtures/store/format-1/cases/vault_py-45e3704a9b8c84c0.jsonl");
    let bodies = [&own[..], sample]
        .map(|file| file.split_inclusive(|&byte| byte == b'\n').skip(1).collect::<Vec<_>>());
    let (lines, program) = (bodies.concat(), program(true));

    let seconds = std::env::var("PATHCOMB_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let (end, mut round, mut read, mut revived) = (Instant::now() + Duration::from_secs(seconds), 0, 0, 0);
    while round < ROUNDS || Instant::now() < end {
        let rng = &mut fastrand::Rng::with_seed(round);
        let mut body = rng.choice(&lines).unwrap().to_vec();
        for _ in 0..rng.usize(1..4) {
            let start = rng.usize(..=body.len());
            let digit =
                body[start..].iter().position(u8::is_ascii_digit).map_or(start, |offset| start + offset);
            let (other, piece) = (rng.choice(&lines).unwrap(), rng.choice(PIECES).unwrap());
            let (at, length, insert) = match rng.u8(..6) {
                0 => (start, 1, vec![rng.u8(..)]),
                1 => (start, rng.usize(..40), other[rng.usize(..other.len())..].to_vec()),
                2 => (start, 0, piece.repeat(rng.usize(..300)).into_bytes()),
                3 => (digit, 1, piece.into()),
                _ => (digit, 1, (rng.u32(..) >> rng.u32(..32)).to_string().into_bytes()),
            };
            body.splice(at..body.len().min(at + length), insert);
        }
        let mut bytes = format::sealed(&body);
        if rng.u8(..20) == 0 {
            bytes[rng.usize(..40)] = rng.u8(..);
        }
        if let Ok(entries) = format::read(&bytes) {
            read += 1;
            revived += entries.iter().filter_map(|entry| entry.revive(&program)).count();
            let merged = merge(&entries, &entries, &[]);
            assert_eq!(format::read(&format::write(&merged)), Ok(merged), "round {round}");
        }
        round += 1;
    }
    println!("{round} inputs, {read} read, {revived} revived");
    assert!(read > round / 20 && revived > 0);
}
