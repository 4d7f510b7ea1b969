use pathcomb_model::{Callable, Program, Symbol};

use super::{Expr, Locals, Names, Section, Stmt, literal, print, snake_case};

#[test]
fn text_is_quoted_and_escaped() {
    let quoted = |text: &str| print::flat(&Expr::text(text));
    assert_eq!(quoted("a\"b"), r#"'a"b'"#);
    assert_eq!(quoted("'\"\\\n\0\u{1b}"), r#""'\"\\\n\x00\x1b""#);
    assert_eq!(quoted("é中\u{301}\u{202e}\u{a0}"), r#""é中\u0301\u202e\xa0""#);
    assert_eq!(literal::text(&[0xD800, 0x10FFFF]), r#""\ud800\U0010ffff""#);
    assert_eq!(print::flat(&literal::bytes(b"a\xe9")), r#"b"a\xe9""#);
}

#[test]
fn floats_keep_their_value() {
    let written = [-0.0, 1e22, 1e-7, f64::NEG_INFINITY, f64::NAN].map(|it| print::flat(&literal::float(it)));
    assert_eq!(written, ["-0.0", "1e22", "1e-7", "float(\"-inf\")", "float(\"nan\")"]);
}

#[test]
fn patterns_match_their_text_literally() {
    let pattern =
        |text: &str| print::flat(&literal::pattern(&text.chars().map(u32::from).collect::<Vec<_>>()));
    assert_eq!(pattern("no key"), r#""no key""#);
    assert_eq!(pattern("a.b\\"), r#"r"a\.b\\""#);
    assert_eq!(pattern("\t?"), r#""\t\\?""#);
}

#[test]
fn operands_get_the_parentheses_that_they_need() {
    let (a, b) = (Expr::name("a"), Expr::name("b"));
    assert_eq!(print::flat(&Expr::atom(-2).binary("**", a.clone())), "(-2) ** a");
    assert_eq!(print::flat(&a.clone().binary("**", Expr::atom(-2))), "a**-2");
    assert_eq!(print::flat(&a.clone().binary("+", b.clone()).attribute("x")), "(a + b).x");
    assert_eq!(print::flat(&a.binary("<", b).binary("is", Expr::none())), "(a < b) is None");
}

#[test]
fn a_long_text_is_cut_at_its_lines() {
    let line = "x".repeat(50);
    let check = Expr::name("out").binary("==", Expr::text(&format!("{line}\n{line}")));
    assert_eq!(
        print::block(&[Stmt::Assert(check)], 0),
        format!("assert out == (\n    \"{line}\\n\"\n    \"{line}\"\n)\n")
    );
}

#[test]
fn names_do_not_hide_each_other() {
    let symbol = |module: &str, name: &str| Symbol { module: module.into(), expression: name.into() };
    let symbols =
        [symbol("other", "Node"), symbol("own", "Node"), symbol("own", "random"), symbol("own", "TestBed")];
    let callables = symbols.clone().map(|symbol| Callable { symbol, ..Callable::default() }).into();
    let mut names = Names::new(&Program { callables, ..Program::default() }, "own");
    let spelt = symbols.map(|symbol| print::flat(&names.symbol(&symbol)));
    assert_eq!(spelt, ["OtherNode", "Node", "random", "OwnTestBed"]);
    assert_eq!(names.module("random"), Expr::name("random_module"));

    let mut locals = Locals::default();
    let variables = ["random", "class", "x", "x", "list"].map(|hint| locals.fresh(hint, &mut names));
    assert_eq!(variables, ["random_", "class_", "x", "x2", "items"]);
    let imports = names.imports(|name| name != "pytest", |_| Section::Project);
    assert_eq!(
        imports[&Section::Project],
        [
            "import random as random_module",
            "from other import Node as OtherNode",
            "from own import Node, random",
            "from own import TestBed as OwnTestBed"
        ]
    );
}

#[test]
fn words_are_joined_by_underscores() {
    assert_eq!(
        ["HTTPServer.__len__", "OSError", "is_ok"].map(snake_case),
        ["http_server_len", "os_error", "is_ok"]
    );
}
