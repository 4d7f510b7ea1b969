//! Small random C programs, whose paths often join in states that differ only a little.

use std::fmt::Write;

use fastrand::Rng;

pub const HEADER: &str = "#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n\
    struct box { int count; unsigned char bytes[4]; int last; };\n";

/// Where a program's inputs come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inputs {
    TwoBytes,
    /// More bytes, `rand`, the standard input, and allocations that fail.
    Many,
}

struct Writer<'a> {
    rng: &'a mut Rng,
    text: String,
    name: &'a str,
    inputs: Inputs,
    /// How many more times it may branch on an input. A turn of a loop counts.
    forks: i32,
    turns: i32,
    depth: u32,
    counters: Vec<String>,
    /// The kinds of statement that this program is made of.
    kinds: Vec<u32>,
    is_helper: bool,
}

/// The text of a function of this name, after its globals and helpers. It has one statement on a line.
pub fn program(rng: &mut Rng, name: &str, inputs: Inputs) -> String {
    let kinds = (0..rng.usize(3..9)).map(|_| rng.u32(..22)).collect();
    let (text, counters) = Default::default();
    let mut writer =
        Writer { rng, text, name, inputs, forks: 1, turns: 1, depth: 0, counters, kinds, is_helper: true };
    writer.line(format!("static int {name}_total, {name}_table[6] = {{3, 0, 5, 5, 1, 9}};"));
    for helper in ["up", "down"] {
        writer.line(format!("static int {name}_{helper}(int a, int b, int x, int *p) {{"));
        writer.line("int y = 1, z = 0;".to_owned());
        writer.forks = 1;
        writer.block(2);
        let result = writer.expression(1);
        writer.line(format!("return {result};\n}}"));
    }
    let more = if inputs == Inputs::Many { ", unsigned char c, short d" } else { "" };
    writer.line(format!("int {name}(unsigned char a, unsigned char b{more}) {{"));
    let (first, size) = (writer.rng.i32(0..3), writer.rng.i32(5..9));
    writer.line(format!(
        "int x = 0, y = {first}, z = 0, late, row[{size}] = {{0}}, raw[3], *p = &y, *heap = 0;"
    ));
    writer.line(
        "unsigned u = 1; signed char small = 100; struct box box = {0}, other = {2, {1, 2, 3, 4}, 5};"
            .to_owned(),
    );
    writer.line(format!("int (*step)(int, int, int, int *) = {name}_up;"));
    (writer.is_helper, writer.forks) = (false, writer.rng.i32(3..8));
    let count = writer.rng.u32(5..12);
    writer.block(count);
    if writer.rng.bool() {
        writer.line("free(heap);".to_owned());
    }
    let result = writer.expression(1);
    writer.line(format!("return {result};\n}}"));
    writer.text
}

impl Writer<'_> {
    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn pick(&mut self, options: &[&str]) -> String {
        options[self.rng.usize(..options.len())].replace('@', self.name)
    }

    fn has(&self, kind: u32) -> bool {
        !self.is_helper && self.kinds.contains(&kind)
    }

    fn input(&mut self) -> String {
        match self.rng.u8(..6) {
            0 if self.inputs == Inputs::Many => self.pick(&["(rand() % 200)", "getchar()"]),
            1 | 2 if self.inputs == Inputs::Many && !self.is_helper => self.pick(&["c", "d"]),
            _ => self.pick(&["a", "b"]),
        }
    }

    fn variable(&mut self) -> String {
        if !self.counters.is_empty() && self.rng.u8(..4) == 0 {
            return self.counters[self.rng.usize(..self.counters.len())].clone();
        }
        self.place()
    }

    fn place(&mut self) -> String {
        let own = [
            (3, "row[#]"),
            (4, "*p"),
            (5, "u"),
            (6, "small"),
            (7, "box.count"),
            (7, "box.bytes[#]"),
            (8, "@_table[#]"),
        ];
        let more = [(9, "late"), (10, "raw[#]"), (11, "heap[#]"), (8, "@_total"), (7, "box.last")];
        let options: Vec<&str> =
            own.iter().chain(&more).filter(|(kind, _)| self.has(*kind)).map(|(_, text)| *text).collect();
        let text = match self.rng.u8(..5) {
            0 | 1 if !options.is_empty() => self.pick(&options),
            0 if self.is_helper => self.pick(&["*p", "@_total", "@_table[#]"]),
            _ => self.pick(&["x", "x", "y", "z"]),
        };
        let index =
            self.pick(&["0", "1", "2", "x", "x", "y", "z", "x & 1", "x + 1", "a % 3", "(unsigned)y % 3"]);
        text.replace('#', &index)
    }

    fn expression(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 8 } else { 20 }) {
            0..3 => self.rng.i32(-1..6).to_string(),
            3..7 => self.variable(),
            7 if self.rng.bool() => self.pick(&["a", "b", "(a & 3)", "(b / 64)"]),
            7 => self.pick(&["1", "2", "100", "700000000"]),
            8..14 => format!(
                "({} {} {})",
                self.variable(),
                self.pick(&["+", "+", "-"]),
                self.expression(depth - 1)
            ),
            14 | 15 => format!("({} * {})", self.expression(depth - 1), self.rng.i32(2..5)),
            16 => format!(
                "({} {} {})",
                self.expression(depth - 1),
                self.pick(&["&", "|", "^"]),
                self.rng.i32(1..8)
            ),
            17 => format!(
                "({} {} {})",
                self.rng.i32(1..20),
                self.pick(&["/", "%", "<<", ">>"]),
                self.variable()
            ),
            18 => {
                format!("({} {} {})", self.variable(), self.pick(&["/", "%", "<<", ">>"]), self.rng.i32(1..4))
            }
            _ => format!("({} {} {})", self.variable(), self.pick(&["<", "=="]), self.expression(0)),
        }
    }

    fn condition(&mut self) -> String {
        let relation = self.pick(&["<", ">", "<=", ">=", "==", "!="]);
        if self.forks < self.turns || self.rng.u8(..3) == 0 {
            return format!("{} {relation} {}", self.variable(), self.expression(0));
        }
        self.forks -= self.turns;
        match self.rng.u8(..8) {
            0 => format!("{} & {}", self.input(), 1 << self.rng.u8(..8)),
            1 => format!("{} {relation} {}", self.input(), self.variable()),
            2 => format!("{} % 5 == 1 {} {} > 1", self.input(), self.pick(&["&&", "||"]), self.variable()),
            _ => format!("{} {relation} {}", self.input(), self.rng.u8(..)),
        }
    }

    fn block(&mut self, count: u32) {
        self.depth += 1;
        (0..count).for_each(|_| self.statement());
        self.depth -= 1;
    }

    fn statement(&mut self) {
        let is_shallow = self.depth < 4;
        if is_shallow && self.rng.u32(..2 * self.depth) == 0 {
            return self.choice();
        }
        let kind =
            if self.is_helper { self.rng.u32(..4) } else { self.kinds[self.rng.usize(..self.kinds.len())] };
        let line = match kind {
            0 if is_shallow && self.turns == 1 => return self.repetition(),
            1 => format!("assert({} != {});", self.variable(), self.rng.i32(2..9)),
            4 if self.rng.bool() => format!(
                "p = {};",
                self.pick(&["&x", "&y", "&z", "row", "row + x", "p + 1", "&@_total", "0", "heap"])
            ),
            7 if self.rng.bool() => self.pick(&[
                "box = other;",
                "other = box;",
                "memset(box.bytes, x, y);",
                "memcpy(&box, &x, 2);",
            ]),
            11 | 12 => self.pick(&[
                "heap = malloc(12);",
                "heap = calloc(3, 4);",
                "free(heap);",
                "free(heap), heap = 0;",
                "heap = calloc(x + 1, 4);",
            ]),
            13 | 14 if self.forks >= self.turns => {
                self.forks -= self.turns;
                let (callee, pointer) =
                    (self.pick(&["@_up", "@_down", "step"]), self.pick(&["&x", "&z", "p", "row"]));
                format!(
                    "{} = {callee}(a, b, {}, {pointer});",
                    self.pick(&["x", "y", "z"]),
                    self.expression(0)
                )
            }
            15 => format!("step = {};", self.pick(&["@_up", "@_down"])),
            16 if self.depth > 1 => format!("return {};", self.expression(0)),
            17 if is_shallow => return self.switch(),
            18 => format!("printf(\"%d\", {});", self.variable()),
            19 => format!(
                "((unsigned char *)&{})[{}] = {};",
                self.pick(&["x", "y", "row"]),
                self.rng.u8(..2),
                self.expression(0)
            ),
            20 => format!(
                "{} = {} ? {} : {};",
                self.place(),
                self.condition(),
                self.expression(0),
                self.expression(0)
            ),
            21 if self.inputs == Inputs::Many => self.pick(&["getchar();", "rand();", "z = getchar();"]),
            _ if self.rng.bool() => format!("{} += {};", self.place(), self.rng.i32(1..4)),
            _ => format!("{} = {};", self.place(), self.expression(2)),
        };
        self.line(line);
    }

    fn choice(&mut self) {
        let (condition, sizes) = (self.condition(), (self.rng.u32(1..3), self.rng.u32(0..3)));
        self.line(format!("if ({condition}) {{"));
        self.block(sizes.0);
        if sizes.1 > 0 {
            self.line("} else {".to_owned());
            self.block(sizes.1);
        }
        self.line("}".to_owned());
    }

    fn repetition(&mut self) {
        let (counter, bound) = (format!("i{}", self.depth), self.pick(&["2", "3", "(x & 3)", "a % 3"]));
        self.line(format!("for (int {counter} = 0; {counter} < {bound} && {counter} < 3; {counter}++) {{"));
        self.counters.push(counter);
        self.turns = 3;
        self.block(2);
        self.turns = 1;
        self.counters.pop();
        self.line("}".to_owned());
    }

    fn switch(&mut self) {
        let subject = if self.forks >= 2 * self.turns && self.rng.bool() {
            "b % 4".to_owned()
        } else {
            self.variable()
        };
        self.forks -= if subject == "b % 4" { 2 * self.turns } else { 0 };
        self.line(format!("switch ({subject}) {{"));
        for label in ["case 1:", "case 2:", "default:"] {
            self.line(format!("{label};"));
            self.block(1);
            let end = self.pick(&["break;", "break;", ""]);
            self.line(end);
        }
        self.line("}".to_owned());
    }
}
