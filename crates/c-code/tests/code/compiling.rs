use std::path::Path;

use pathcomb_c_code::{Architecture, Clang, Constant, link};
use pathcomb_model::SiteId;

use crate::*;

#[test]
fn a_missing_or_wrong_clang_is_named_with_a_remedy() {
    for (path, cause) in [("/nowhere/clang", "was not found"), ("true", "is not clang")] {
        let message = Clang::find(Some(Path::new(path))).unwrap_err().to_string();
        assert!(
            message.contains(path) && message.contains(cause) && message.contains("install"),
            "{message}"
        );
    }
}

#[test]
fn a_compile_error_carries_clangs_message() {
    let folder = Folder::with(&[("bad.c", "int f(void) { return missing; }")]);
    for clang in CLANGS.iter() {
        let message = folder.compile(clang, "bad.c", &[]).unwrap_err().to_string();
        assert!(message.contains("bad.c:1:22: error: use of undeclared identifier 'missing'"), "{message}");
    }
}

#[test]
fn only_flags_with_a_meaning_count() {
    let text = "#include <string.h>\n#include <stdio.h>\n#include <ctype.h>\n#include <klee/klee.h>\n\
        int f(char *s) { int unused; char b[4]; memcpy(b, s, 9); sscanf(s, \"%d\", &unused); fopen(s, s);\n\
        klee_assume(isdigit(*s)); return ANSWER; }";
    let folder = Folder::with(&[("-a b.c", text)]);
    let flags = "-O3 -D ANSWER=77 -Wall -Werror -o out.o -c -MD -MF out.d -fsanitize=address -flto -lm lib.a -g0 \
        -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64 -fconserve-stack";
    for clang in CLANGS.iter() {
        let module = folder.compile(clang, "-a b.c", &flags.split(' ').collect::<Vec<_>>()).unwrap();
        assert_eq!(module.defined(), ["f"]);
        assert_eq!(module.needed(), ["memcpy", "sscanf", "fopen", "isdigit", "klee_assume"]);
        let code = link(&[&module]).unwrap();
        assert!(code.constants.contains(&Constant::Bits(77)));
        assert_eq!(code.files, [folder.path().join("-a b.c")]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

#[test]
fn old_c_compiles_and_an_undeclared_malloc_returns_a_pointer() {
    for code in compiled("f(n) { char *p = malloc(n); int i = p; return i; }") {
        let body = body(&code, "f");
        assert_eq!(body.widths[body.calls[0].result as usize], 64);
    }
}

#[test]
fn a_header_gives_its_unused_functions_and_the_systems_have_no_sites() {
    let folder = Folder::with(&[
        (
            "lib.h",
            "#include <theirs.h>\n#include \"my dir/ours.h\"\nstatic inline int own(int x) { return theirs(x) + ours(x); }",
        ),
        ("system/theirs.h", "static inline int theirs(int x) { return x + 1; }"),
        ("my dir/ours.h", "\nstatic inline int ours(int x) { return x + 2; }"),
    ]);
    for clang in CLANGS.iter() {
        let code = link(&[&folder.compile(clang, "lib.h", &["-isystem", "system"]).unwrap()]).unwrap();
        assert_eq!(code.files, ["lib.h", "my dir/ours.h"].map(|name| folder.path().join(name)));
        let places = ["own", "ours", "theirs"].map(|name| function(&code, name).place);
        assert_eq!(places, [Some((0, 3)), Some((1, 2)), None]);
        assert!(body(&code, "theirs").sites.iter().all(|&site| site == SiteId::NONE));
    }
}

#[test]
fn both_architectures_lower_and_others_are_refused() {
    let folder = Folder::with(&[("features.c", include_str!("features.c")), ("empty.c", "")]);
    for clang in CLANGS.iter() {
        for (target, architecture) in [("x86_64", Architecture::X86_64), ("aarch64", Architecture::AArch64)] {
            let target = format!("--target={target}-linux-gnu");
            let code =
                link(&[&folder.compile(clang, "features.c", &[&target, "-ffreestanding"]).unwrap()]).unwrap();
            assert_eq!((code.architecture, unsupported(&code)), (architecture, vec![]));
            assert!(
                code.functions.iter().all(|function| function.body.is_none() || function.signature.is_some())
            );
            assert_well_formed(&code);
        }
        let message = folder.compile(clang, "empty.c", &["--target=i386-linux-gnu"]).unwrap_err().to_string();
        assert!(message.contains("only x86-64 and AArch64"), "{message}");
    }
}
