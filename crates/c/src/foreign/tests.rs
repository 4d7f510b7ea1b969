use std::process::Command;

use pathcomb_c_code::{Clang, FloatKind};
use pathcomb_c_machine::ForeignArgument::{Float, Integer, Pointer};
use pathcomb_c_machine::{Foreign, ForeignArgument, ForeignCall, ForeignResult};
use pathcomb_sandbox::Sandbox;
use tempfile::TempDir;

use super::Libraries;
use crate::Settings;
use crate::project::Passed;

const LIBRARY: &str = r#"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
int callback(void);
extern int setting;
int negate(int n) { return -n; }
float half(float x) { return x / 2; }
double weigh(int pairs, ...) {
    va_list list;
    va_start(list, pairs);
    double sum = 0;
    for (int i = 1; i <= pairs; i++) {
        sum += i * va_arg(list, int);
        sum += i * va_arg(list, double);
    }
    return sum;
}
char *fill(char *bytes, int count) { while (count--) *bytes++ = 'x'; return bytes; }
const char *label(int n) { static char text[16]; sprintf(text, "item %d", n); return n ? text : ""; }
void *handle(void) { return calloc(1, 8); }
void create(void **out) { *out = malloc(8); }
int count(int step) { static int total; return total += step; }
int calls_back(int n) { return n ? callback() : setting; }
int spin(void) { for (;;); }
int quit(void) { exit(0); }
int save(const char *path) { return fopen(path, "w") != 0; }
"#;
const NAMES: &str =
    "negate half weigh fill label handle create count calls_back spin quit save absent llvm.trap";

fn libraries(kind: &str, file: &str) -> (TempDir, Libraries) {
    let (folder, clang) = (TempDir::new().unwrap(), Clang::find(None).unwrap());
    std::fs::write(folder.path().join("library.c"), LIBRARY).unwrap();
    let mut build = Command::new(clang.path());
    assert!(
        build.current_dir(&folder).args([kind, "-fPIC", "library.c", "-o", file]).status().unwrap().success()
    );
    let flags = Passed::sort(&[file.into()], folder.path()).unwrap().link_flags;
    let names = NAMES.split(' ').map(str::to_owned).collect();
    (folder, Libraries::new(Settings::new(clang, Sandbox::new().unwrap()), flags, names))
}

fn int(value: i32) -> ForeignArgument {
    Integer { bits: u64::from(value as u32), width: 32 }
}

fn call<'a>(name: &'a str, arguments: &[ForeignArgument], buffer: &[u8], width: u8) -> ForeignCall<'a> {
    ForeignCall {
        name,
        arguments: arguments.to_vec(),
        buffers: vec![buffer.to_vec()],
        result: Some((width, None)),
    }
}

#[test]
fn scalars_buffers_and_strings_go_over_and_come_back() {
    let (_folder, mut libraries) = libraries("-shared", "my library.so");
    assert_eq!(libraries.call(&mut call("negate", &[int(2)], b"", 32)), Ok(ForeignResult::Bits(0xffff_fffe)));

    let three = Float { bits: 3f32.to_bits().into(), kind: FloatKind::Single };
    let mut half =
        ForeignCall { result: Some((32, Some(FloatKind::Single))), ..call("half", &[three], b"", 0) };
    assert_eq!(libraries.call(&mut half), Ok(ForeignResult::Bits(1.5f32.to_bits().into())));

    // More of both classes than there are registers.
    let pair = |n: i32| [int(n), Float { bits: (f64::from(n) / 4.0).to_bits(), kind: FloatKind::Double }];
    let arguments: Vec<_> = [int(11)].into_iter().chain((1..=11).flat_map(pair)).collect();
    let mut weigh =
        ForeignCall { result: Some((64, Some(FloatKind::Double))), ..call("weigh", &arguments, b"", 0) };
    assert_eq!(libraries.call(&mut weigh), Ok(ForeignResult::Bits((506.0 * 1.25f64).to_bits())));

    for _ in 0..2 {
        let mut fill = call("fill", &[Pointer { buffer: 0, offset: 1 }, int(3)], b"abcd", 64);
        assert_eq!(libraries.call(&mut fill), Ok(ForeignResult::Pointer { buffer: 0, offset: 4 }));
        assert_eq!(fill.buffers, [b"axxx"]);
    }
    for (number, text) in [(7, "item 7"), (0, "")] {
        assert_eq!(
            libraries.call(&mut call("label", &[int(number)], b"", 64)),
            Ok(ForeignResult::Text(text.into()))
        );
    }
    let totals = [2, 3, 2].map(|step| libraries.call(&mut call("count", &[int(step)], b"", 32)));
    assert_eq!(totals, [2, 5, 2].map(|total| Ok(ForeignResult::Bits(total))));
}

#[test]
fn what_goes_wrong_is_unsupported_and_costs_one_call() {
    let (folder, mut libraries) = libraries("-c", "library.o");
    let (start, outside) = (Pointer { buffer: 0, offset: 0 }, folder.path().join("saved"));
    let path = format!("{}\0", outside.display());
    let calls = [
        (call("fill", &[start, int(5)], b"abcd", 64), "crashed"),
        (call("handle", &[], b"", 64), "returns a pointer"),
        (call("create", &[start], &[0; 8], 32), "stores a pointer"),
        (call("calls_back", &[int(0)], b"", 32), "crashed"),
        (call("calls_back", &[int(1)], b"", 32), "crashed"),
        (call("spin", &[], b"", 32), "took too long"),
        (call("quit", &[], b"", 32), "ended the process"),
        (call("absent", &[], b"", 32), "no linked library"),
    ];
    for ((mut failing, cause), n) in calls.into_iter().zip(0..) {
        let why = libraries.call(&mut failing).unwrap_err();
        assert!(why.contains(cause), "{}: {why}", failing.name);
        assert_eq!(
            libraries.call(&mut call("negate", &[int(-n)], b"", 32)),
            Ok(ForeignResult::Bits(n as u64))
        );
    }
    assert_ne!(libraries.call(&mut call("save", &[start], path.as_bytes(), 32)), Ok(ForeignResult::Bits(1)));
    assert!(!outside.exists());
}

#[test]
fn a_missing_library_is_named() {
    let settings = Settings::new(Clang::find(None).unwrap(), Sandbox::new().unwrap());
    let mut libraries = Libraries::new(settings, vec!["-lno_such_library".into()], vec!["f".into()]);
    assert!(libraries.call(&mut call("f", &[], b"", 32)).unwrap_err().contains("no_such_library"));
}
