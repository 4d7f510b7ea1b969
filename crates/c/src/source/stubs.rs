//! Gives a native run the surroundings that the interpreter's run had.

use pathcomb_c_code::{Call, Code, FloatKind, Function, FunctionId, Instruction};
use pathcomb_c_machine::{Fault, StandIn, Transcript};
use pathcomb_theory::word::Sign;

use super::values::wrapped;
use super::{Document, list, literal, wrappers};

const NONDETERMINISTIC: &str = "__VERIFIER_nondet_";
const CONNECTORS: [&str; 6] = ["socket", "bind", "listen", "connect", "send", "sendto"];
/// What a run goes on from at once, as if all went well.
const IDLE: [&str; 7] = ["sleep", "usleep", "nanosleep", "setsockopt", "shutdown", "pause", "alarm"];
/// A stub gets no more values than this.
const MAX_VALUES: usize = 20_000;

/// The functions of test harnesses that return no input: a name, a result, parameters and a body.
const HARNESS: [(&str, &str, &str, &str); 18] = [
    ("klee_make_symbolic", "void", "void *object, size_t size", "$next_chunk(&$fake_klee, object, size);"),
    ("klee_assume", "void", "int holds", "if (!holds) exit(0);"),
    ("__VERIFIER_assume", "void", "int holds", "if (!holds) exit(0);"),
    ("__CPROVER_assume", "void", "int holds", "if (!holds) exit(0);"),
    ("assume", "void", "int holds", "if (!holds) exit(0);"),
    ("__VERIFIER_assert", "void", "int holds", "if (!holds) abort();"),
    ("assert", "void", "int holds", "if (!holds) abort();"),
    ("klee_assert", "void", "int holds", "if (!holds) abort();"),
    ("klee_silent_exit", "void", "int status", "exit(status);"),
    ("klee_abort", "void", "void", "abort();"),
    ("klee_report_error", "void", "void", "abort();"),
    ("reach_error", "void", "void", "abort();"),
    ("__VERIFIER_error", "void", "void", "abort();"),
    ("klee_is_symbolic", "unsigned", "void", "return 0;"),
    ("klee_prefer_cex", "void", "void", ""),
    ("klee_print_expr", "void", "void", ""),
    ("klee_warning", "void", "void", ""),
    ("klee_warning_once", "void", "void", ""),
];

/// Where the input that comes from files is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Files {
    /// The process gets its standard input, and has the files in its working folder.
    Real,
    /// It gets its standard input.
    OnlyStdin,
    /// All is in the text.
    Given,
}

/// Statements that set stubs up.
#[derive(Clone, Debug, Default)]
pub struct Stubs {
    pub first: Vec<String>,
    /// Right before the call under test.
    pub last: Vec<String>,
}

impl Stubs {
    pub fn new(document: &mut Document<'_>, transcript: &Transcript, files: Files) -> Stubs {
        let mut stubs = Stubs::default();
        stubs.give_files(document, transcript, files);
        for (name, value) in &transcript.environment {
            let value = value.as_deref().map_or("NULL".to_owned(), literal::string);
            stubs.first.push(format!("$given_variable({}, {value});", literal::string(name)));
        }
        for (name, bytes) in &transcript.marked {
            stubs.first.push(format!(
                "$will_give(&$fake_klee, {}); /* {} */",
                sized(bytes),
                literal::remark(name)
            ));
        }
        for bytes in &transcript.received {
            stubs.first.push(format!("$will_give(&$fake_network, {});", sized_or_null(bytes.as_deref())));
        }
        for (name, values) in &transcript.returns {
            stubs.give_results(document, name, values);
        }
        stubs.replace_functions(document, transcript);
        stubs.fail_allocations(document, transcript, false);
        stubs
    }

    /// Adds what lets a sanitizer see a fault that it would miss.
    pub fn expose(&mut self, document: &mut Document<'_>, transcript: &Transcript, fault: &Fault) {
        let code = document.code;
        for &(function, site) in fault.stack.iter().take(1) {
            let calls = calls_in(code, code.function(function)).filter(|(own, ..)| {
                code.sites.get(own.index()).map(|it| it.line)
                    == code.sites.get(site.index()).map(|it| it.line)
            });
            for callee in calls.map(|(_, callee, _)| code.function(callee)).filter(|it| it.body.is_none()) {
                wrappers::expose(document, &callee.name);
            }
        }
        if fault.message.ends_with(" 0 bytes") {
            self.fail_allocations(document, transcript, true);
        }
    }

    /// A function's results as source text.
    pub fn results(code: &Code, name: &str, values: &[u64]) -> Vec<String> {
        let result = ResultType::of(code, name);
        values.iter().map(|&bits| result.literal(bits)).collect()
    }

    fn give_files(&mut self, document: &mut Document<'_>, transcript: &Transcript, files: Files) {
        if files == Files::Given && !transcript.stdin.is_empty() {
            self.first.push(format!("$given_stdin({});", sized(&transcript.stdin)));
        }
        if files == Files::Real || transcript.files.is_empty() && transcript.effect.is_none() {
            return;
        }
        for (name, bytes) in &transcript.files {
            self.first.push(format!(
                "$given_file({}, {});",
                literal::string(name),
                sized_or_null(bytes.as_deref())
            ));
        }
        self.first.extend(transcript.files.is_empty().then(|| "$given_file(\"\", NULL, 0);".to_owned()));
        transcript.calls.keys().for_each(|name| wrappers::file_function(document, name));
    }

    fn give_results(&mut self, document: &mut Document<'_>, name: &str, values: &[u64]) {
        let (result, fake) = (ResultType::of(document.code, name), format!("$fake_{name}"));
        let (kind, give) = if result.float.is_some() {
            ("float_fake", "WILL_RETURN_FLOATS")
        } else {
            ("fake", "WILL_RETURN")
        };
        document.define(&fake[1..], format!("static struct ${kind} {fake};"));
        let values = list(values.iter().take(MAX_VALUES).map(|&bits| result.literal(bits)));
        self.first.extend((!values.is_empty()).then(|| format!("${give}({fake}, {values});")));

        let next = format!("$next_value(&{fake})");
        match name {
            "rand" => self.define(document, name, format!("int rand(void) {{\n    return (int){next};\n}}")),
            "time" => {
                let body = format!("    time_t now = {next};\n    return result ? *result = now : now;");
                self.define(document, name, format!("time_t time(time_t *result) {{\n{body}\n}}"));
            }
            "gettimeofday" | "clock_gettime" | "timespec_get" => {
                let (parameters, status) = match name {
                    "gettimeofday" => ("long *now", "return 0;"),
                    "clock_gettime" => ("int clock, long *now", "return clock * 0;"),
                    _ => ("long *now, int base", "return base;"),
                };
                self.replace(
                    document,
                    name,
                    "int",
                    parameters,
                    &format!("now[0] = {next};\nnow[1] = {next};\n{status}"),
                );
            }
            "accept" | "accept4" => {
                let body = format!(
                    "(void)listener;\n$clear_address(address, size);\nreturn (int)$or_reset({next});"
                );
                self.replace(document, name, "int", "int listener, void *address, unsigned *size", &body);
            }
            _ if CONNECTORS.contains(&name) => {
                self.replace(document, name, "long", "void", &format!("return $or_reset({next});"))
            }
            _ => {
                let (ty, next) =
                    (result.name(), result.float.map_or(next, |_| format!("$next_float(&{fake})")));
                self.replace(document, name, &ty, "void", &format!("return ({ty}){next};"));
            }
        }
    }

    /// The stubs that need no values, and those that only the linker needs.
    fn replace_functions(&mut self, document: &mut Document<'_>, transcript: &Transcript) {
        let is_called = |name: &str| transcript.calls.contains_key(name);
        for function in &document.code.functions {
            let name = function.name.as_str();
            let is_needed = function.body.is_none() || is_called(name);
            if let Some((_, result, parameters, body)) = HARNESS.iter().find(|it| is_needed && it.0 == name) {
                self.replace(document, name, result, parameters, body);
            } else if function.body.is_none()
                && is_input(document, name)
                && !transcript.returns.contains_key(name)
            {
                self.give_results(document, name, &[]);
            } else if document
                .watching
                .is_some_and(|it| it.stand_ins.contains(&(name.to_owned(), StandIn::Object)))
            {
                let body = "static long double objects[256][256];\nstatic unsigned count;\nreturn objects[count++ % 256];";
                self.replace(document, name, "void *", "void", body);
            } else if IDLE.contains(&name) && is_called(name) {
                self.replace(document, name, "int", "void", "return 0;");
            } else if name.starts_with("__VERIFIER_atomic") && function.body.is_none() {
                self.replace(document, name, "void", "void", "");
            }
        }
        let receive = "return $or_reset($next_chunk(&$fake_network, buffer, size));";
        if is_called("recv") {
            self.replace(
                document,
                "recv",
                "long",
                "int from, void *buffer, size_t size",
                &format!("(void)from;\n{receive}"),
            );
        }
        if is_called("recvfrom") {
            let parameters =
                "int from, void *buffer, size_t size, int flags, void *address, unsigned *address_size";
            let body = format!("(void)from, (void)flags;\n$clear_address(address, address_size);\n{receive}");
            self.replace(document, "recvfrom", "long", parameters, &body);
        }
        if is_called("socket") || is_called("accept") {
            document.define("fake_send", "static struct $fake $fake_send;".to_owned());
            transcript.calls.keys().for_each(|name| wrappers::descriptor_function(document, name));
        }
    }

    fn fail_allocations(&mut self, document: &mut Document<'_>, transcript: &Transcript, seals: bool) {
        self.last.clear();
        let mut names: Vec<&str> = transcript.failed_calls.iter().map(|(name, _)| name.as_str()).collect();
        names.extend(["malloc", "calloc"].into_iter().filter(|_| seals));
        names.sort_unstable();
        names.dedup();
        for name in names {
            let Some(fake) = wrappers::allocator(document, name, seals) else { continue };
            let numbers =
                list(transcript.failed_calls.iter().filter(|it| it.0 == name).map(|it| it.1.to_string()));
            self.last.extend((!numbers.is_empty()).then(|| format!("$FAILS_AT_CALL({fake}, {numbers});")));
        }
    }

    /// Defines a function in the library's place, under its own name.
    fn define(&mut self, document: &mut Document<'_>, name: &str, text: String) {
        if defined(document.code, name).is_some() {
            let ty = ResultType::of(document.code, name).name();
            return self.replace(
                document,
                name,
                &ty,
                "void",
                &format!("return ({ty})$next_value(&$fake_{name});"),
            );
        }
        let helper = document.define(&format!("stub_{name}"), text);
        document.require(&helper);
    }

    /// The same under a name of ours, so that it need not agree with the user's declaration.
    fn replace(
        &mut self,
        document: &mut Document<'_>,
        name: &str,
        result: &str,
        parameters: &str,
        body: &str,
    ) {
        let head = format!("{result} $stub_{name}({parameters})");
        let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
        let Some(function) = defined(document.code, name) else {
            let hooks = document.watching.map_or(&[][..], |watching| &watching.list.hooks);
            let text = if hooks.iter().any(|hook| hook.method == name) {
                // Where it knows that the stub has no parameters, clang drops the arguments that a rule reads.
                let stub = document.vocabulary.free(&format!("stub_{name}"));
                format!("{head} {{\n{body}}}\n__asm__(\".globl {name}\\n.set {name}, {stub}\");")
            } else {
                format!("{head} __asm__(\"{name}\");\n{head} {{\n{body}}}")
            };
            let helper = document.define(&format!("stub_{name}"), text);
            return document.require(&helper);
        };
        let stub = document.define(&format!("stub_{name}"), format!("static {head} {{\n{body}}}"));
        let own = match function.unit == 0 || function.is_static {
            true => name.to_owned(),
            false => document
                .define(&format!("own_{name}"), format!("void $own_{name}(void) __asm__(\"{name}\");")),
        };
        self.first.push(format!("$redirect((void (*)(void)){own}, (void (*)(void)){stub});"));
    }
}

fn is_input(document: &Document<'_>, name: &str) -> bool {
    name.starts_with(NONDETERMINISTIC)
        || ["klee_int", "klee_range", "klee_choose"].contains(&name)
        || document.input_functions.iter().any(|input| input == name)
}

fn defined<'a>(code: &'a Code, name: &str) -> Option<&'a Function> {
    code.find(name).map(|id| code.function(id)).filter(|function| function.body.is_some())
}

/// A string and its length, as two arguments.
pub fn sized(bytes: &[u8]) -> String {
    format!("{}, {}", literal::string(bytes), bytes.len())
}

fn sized_or_null(bytes: Option<&[u8]>) -> String {
    bytes.map_or("NULL, 0".to_owned(), sized)
}

/// The calls by name in a function.
fn calls_in<'a>(
    code: &'a Code,
    function: &'a Function,
) -> impl Iterator<Item = (pathcomb_model::SiteId, FunctionId, &'a Call)> {
    function.body.iter().flat_map(move |body| {
        body.instructions.iter().zip(&body.sites).filter_map(move |(instruction, &site)| {
            let Instruction::Call(index) = instruction else { return None };
            let call = &body.calls[*index as usize];
            Some((site, code.callee(call)?, call))
        })
    })
}

/// What a function returns, as its calls show: a declaration has no debug information.
struct ResultType {
    width: u8,
    sign: Sign,
    float: Option<FloatKind>,
}

impl ResultType {
    fn of(code: &Code, name: &str) -> ResultType {
        let has_fields = ["gettimeofday", "clock_gettime", "timespec_get"].contains(&name);
        let result = code.functions.iter().filter(|_| !has_fields).find_map(|caller| {
            let mut calls = calls_in(code, caller)
                .filter(|(_, callee, call)| call.result_count > 0 && code.function(*callee).name == name);
            let (_, _, call) = calls.next()?;
            Some((*caller.body.as_ref()?.widths.get(call.result as usize)?, call.result_float))
        });
        let (width, float) = result.unwrap_or((64, None));
        let is_unsigned = width == 1
            || width < 64 && name.strip_prefix(NONDETERMINISTIC).is_some_and(|ty| ty.starts_with('u'));
        ResultType {
            width: width.min(64),
            sign: if is_unsigned { Sign::Unsigned } else { Sign::Signed },
            float,
        }
    }

    fn name(&self) -> String {
        let sign = if self.sign == Sign::Signed { "" } else { "unsigned " };
        match (self.float, self.width) {
            (Some(FloatKind::Single), _) => "float".to_owned(),
            (Some(FloatKind::Double), _) => "double".to_owned(),
            (Some(_), _) => "long double".to_owned(),
            (_, 1) => "_Bool".to_owned(),
            (_, ..=8) if sign.is_empty() => "signed char".to_owned(),
            (_, ..=8) => "unsigned char".to_owned(),
            (_, ..=16) => format!("{sign}short"),
            (_, ..=32) => format!("{sign}int"),
            _ => "long".to_owned(),
        }
    }

    fn literal(&self, bits: u64) -> String {
        match self.float {
            Some(FloatKind::Single) => literal::float(f32::from_bits(bits as u32).into(), FloatKind::Single),
            Some(_) => literal::float(f64::from_bits(bits), FloatKind::Double),
            None => literal::integer(
                wrapped(bits.into(), self.width, self.sign),
                self.width,
                self.sign == Sign::Signed,
            ),
        }
    }
}
