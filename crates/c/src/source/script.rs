//! A script as statements.

use std::collections::BTreeSet;

use pathcomb_c_code::{CType, CTypeId, Code, IntegerKind};
use pathcomb_c_machine::Transcript;

use super::stubs::sized;
use super::values::callback;
use super::variables::Form;
use super::{Document, Style, Variables, declaration, list, literal, number, spelling, unqualified};
use crate::plan::{Block, Cleanup, Contents, Datum, Invocation, Member, Script, Step, Units};

/// How much of a block a summary shows.
const MAX_SHOWN: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Statements {
    /// All that comes before the call under test.
    pub setup: Vec<String>,
    /// That call, as an expression.
    pub call: String,
    /// The same as a statement that keeps any result in its variable.
    pub keeping_result: String,
}

pub struct Writer<'w, 'd> {
    document: &'w mut Document<'d>,
    code: &'d Code,
    script: &'w Script<'w>,
    transcript: &'w Transcript,
    variables: &'w Variables<'w>,
    /// The blocks that get no variable.
    inlined: BTreeSet<usize>,
    /// The calls whose result has been mentioned.
    used_results: BTreeSet<usize>,
}

impl<'w, 'd> Writer<'w, 'd> {
    pub fn new(
        document: &'w mut Document<'d>,
        script: &'w Script<'w>,
        transcript: &'w Transcript,
        variables: &'w Variables<'w>,
    ) -> Writer<'w, 'd> {
        let (inlined, used_results) = Default::default();
        Writer { code: document.code, document, script, transcript, variables, inlined, used_results }
    }

    /// Says what the checks mention. Any other string that is only read becomes a literal in its place.
    pub fn mention(&mut self, blocks: &BTreeSet<usize>, results: &BTreeSet<usize>) {
        let is_literal = |(index, block): &(usize, &Block<'_>)| {
            let is_text = matches!(block.contents, Contents::Text(_)) && is_character(self.code, block.item);
            let is_constant = unqualified(self.code, block.item) != block.item;
            is_text
                && is_constant
                && self.variables.blocks[*index].1 == Form::Array
                && !blocks.contains(index)
        };
        self.inlined =
            self.script.blocks.iter().enumerate().filter(is_literal).map(|(index, _)| index).collect();
        self.keep_ends();
        self.used_results.extend(results);
    }

    /// A block with a pointer to its end needs a name.
    fn keep_ends(&mut self) {
        fn visit(datum: &Datum<'_>, inlined: &mut BTreeSet<usize>) {
            match datum {
                Datum::End(block) | Datum::Held(block) => drop(inlined.remove(block)),
                Datum::Record(members) => members.iter().for_each(|member| visit(&member.datum, inlined)),
                Datum::Items(items) => items.iter().for_each(|item| visit(item, inlined)),
                _ => {}
            }
        }
        let items = self.script.blocks.iter().flat_map(|block| match &block.contents {
            Contents::Items(items) => &items[..],
            _ => &[],
        });
        let arguments = self.script.calls.iter().flat_map(|call| &call.arguments);
        items.chain(arguments).for_each(|datum| visit(datum, &mut self.inlined));
    }

    /// The calls in short, for people.
    pub fn summary(mut self) -> Option<Vec<String>> {
        let is_shown = |block: &Block<'_>| {
            !matches!(block.contents, Contents::Uninitialised | Contents::Zeros | Contents::TextInRoom(..))
        };
        self.inlined =
            (0..self.script.blocks.len()).filter(|&index| is_shown(&self.script.blocks[index])).collect();
        self.keep_ends();
        let Statements { setup, call, .. } = self.statements()?;
        let line = |text: String| {
            let text = text
                .replace("\"\n\"", "")
                .replace('\n', " ")
                .replace("$stream_of", "stream_of")
                .replace("$return_", "return_")
                .replace("$do_nothing", "do_nothing");
            if text.len() > MAX_SHOWN {
                text.chars().take(MAX_SHOWN).chain("...".chars()).collect()
            } else {
                text
            }
        };
        Some(setup.into_iter().chain([call]).map(line).collect())
    }

    /// What releases all that a test has made. Ask for it before the statements.
    pub fn cleanups(&mut self, cleanups: &[Cleanup]) -> Option<Vec<String>> {
        let mut statements = Vec::new();
        for Cleanup { function, pointer } in cleanups {
            let (code, text) = (self.code, self.datum(pointer, CTypeId::default(), false)?);
            let cast = if function.is_none() && self.points_to_constant(pointer) { "(void *)" } else { "" };
            statements
                .push(format!("{}({cast}{text});", function.map_or("free", |id| &code.function(id).name)));
        }
        for (index, block) in self.script.blocks.iter().enumerate() {
            let (name, form) = &self.variables.blocks[index];
            let is_freed =
                matches!(self.variables.style, Style::Plain { freed } if freed.get(index) == Some(&true));
            match self.stream(index) {
                Some(stream) => statements.extend((!stream.is_closed).then(|| format!("fclose({name});"))),
                None if matches!(block.contents, Contents::Stream(..)) => {}
                None => {
                    statements.extend((*form == Form::Pointer && !is_freed).then(|| format!("free({name});")))
                }
            }
        }
        Some(statements)
    }

    fn points_to_constant(&self, pointer: &Datum<'_>) -> bool {
        let ty = match pointer {
            Datum::Result(call) => self.result_type(&self.script.calls[*call]),
            Datum::Held(block) => Some(self.script.blocks[*block].item),
            _ => None,
        };
        let target = ty.map(|ty| self.code.ty(self.code.bare(ty)));
        matches!(target, Some(CType::Pointer(target)) if unqualified(self.code, *target) != *target)
    }

    /// None if something in it has no name in C.
    pub fn statements(&mut self) -> Option<Statements> {
        let (script, mut statements) = (self.script, Statements::default());
        // Later steps say which results are needed.
        for step in script.steps.iter().rev() {
            match *step {
                Step::Make(index) if self.inlined.contains(&index) => {}
                Step::Make(index) => statements.setup.extend(self.make(index)?.into_iter().rev()),
                Step::Call(index) => {
                    let (call, name) = (&script.calls[index], &self.variables.results[index]);
                    let expression = self.call(call)?;
                    let keeping = match (call.result_into, self.result_type(call)) {
                        (Some(block), _) => {
                            vec![format!("{} = {expression};", self.variables.item(block, 0, true))]
                        }
                        (None, Some(ty))
                            if index + 1 == script.calls.len() || self.used_results.contains(&index) =>
                        {
                            self.variable(
                                name,
                                &declaration(self.code, unqualified(self.code, ty), name)?,
                                &expression,
                            )
                        }
                        _ => vec![format!("{expression};")],
                    };
                    if index + 1 < script.calls.len() {
                        statements.setup.extend(keeping.into_iter().rev());
                    } else {
                        (statements.call, statements.keeping_result) = (expression, keeping.join(" "));
                    }
                }
            }
        }
        statements.setup.reverse();
        Some(statements)
    }

    fn result_type(&self, call: &Invocation<'_>) -> Option<CTypeId> {
        let ty = self.code.function(call.function).signature.as_ref()?.result;
        (*self.code.ty(self.code.bare(ty)) != CType::Void).then_some(ty)
    }

    fn variable(&self, name: &str, declaration: &str, value: &str) -> Vec<String> {
        match self.variables.style {
            Style::Exact { are_roots: true } => {
                vec![format!("static {declaration};"), format!("{name} = {value};")]
            }
            _ => vec![format!("{declaration} = {value};")],
        }
    }

    fn call(&mut self, call: &Invocation<'_>) -> Option<String> {
        let function = self.code.function(call.function);
        let typed = call.arguments.iter().zip(&function.signature.as_ref()?.parameters);
        let arguments = typed.map(|(datum, parameter)| self.datum(datum, parameter.ty, true));
        Some(format!("{}({})", function.name, list(arguments.collect::<Option<Vec<_>>>()?)))
    }

    fn stream(&self, block: usize) -> Option<&'w pathcomb_c_machine::GivenStream> {
        let block = Some(&self.script.blocks[block])
            .filter(|block| matches!(block.contents, Contents::Stream(..)))?;
        self.transcript.streams.iter().find(|stream| stream.path == block.path)
    }

    /// Declares something in terms of a block's items.
    fn declare(&self, block: &Block<'_>, name: &str) -> Option<String> {
        match self.code.size_of(block.item) {
            0 if *self.code.ty(self.code.bare(block.item)) == CType::Void => {
                Some(format!("unsigned char {name}").trim_end().to_owned())
            }
            _ => declaration(self.code, unqualified(self.code, block.item), name),
        }
    }

    fn make(&mut self, index: usize) -> Option<Vec<String>> {
        let (block, (name, form)) = (&self.script.blocks[index], &self.variables.blocks[index]);
        let (count, initial) = (self.count(block), self.initial(block));
        let (declarator, value) = match (form, initial) {
            (Form::Pointer, _) => (format!("*{name}"), self.on_heap(index)?),
            (Form::Single, Some(_)) => match &block.contents {
                Contents::Items(items) => (name.clone(), self.datum(&items[0], block.item, false)?),
                _ => return None,
            },
            (Form::Single, None) => (name.clone(), self.datum(&Datum::Zero, block.item, false)?),
            (Form::Array, Some(text)) if matches!(block.contents, Contents::TextInRoom(..)) => {
                (format!("{name}[{count}]"), text?)
            }
            (Form::Array, Some(text)) if count > 0 => (format!("{name}[]"), text?),
            (Form::Array, _) => (format!("{name}[{}]", count.max(1)), "{0}".to_owned()),
        };
        Some(self.variable(name, &self.declare(block, &declarator)?, &value))
    }

    /// How many items a block has room for.
    fn count(&self, block: &Block<'_>) -> u64 {
        match &block.contents {
            Contents::Text(units) => units.len() as u64 + 1,
            Contents::Bytes(bytes) => bytes.len() as u64 / self.code.size_of(block.item).max(1),
            Contents::Items(items) => items.len() as u64,
            _ => block.count.value as u64,
        }
    }

    /// What initialises an array with a block's contents, if it has any. The inner None is a failure.
    fn initial(&mut self, block: &Block<'_>) -> Option<Option<String>> {
        Some(match &block.contents {
            Contents::Text(units) | Contents::TextInRoom(_, units) => Some(self.text(units, block.item)),
            Contents::Bytes(bytes) => Some(self.bytes(bytes, block.item, true)),
            Contents::Items(items) => self.items(items, block.item),
            _ => return None,
        })
    }

    fn on_heap(&mut self, index: usize) -> Option<String> {
        let block = &self.script.blocks[index];
        let (count, size) = (self.count(block), self.code.size_of(block.item));
        let bytes = |count: u64| match count {
            _ if size <= 1 => Some(count.to_string()),
            1 => Some(format!("sizeof({})", self.declare(block, "")?)),
            _ => Some(format!("{count} * sizeof({})", self.declare(block, "")?)),
        };
        let room = bytes(count)?;
        Some(match &block.contents {
            Contents::Stream(..) => self.expression(index)?,
            Contents::Zeros => format!("calloc({room}, 1)"),
            Contents::Uninitialised => format!("malloc({room})"),
            _ if count == 0 => "malloc(0)".to_owned(),
            Contents::TextInRoom(_, units) => {
                let filled = bytes(count.min(units.len() as u64 + 1))?;
                format!("memcpy(malloc({room}), {}, {filled})", self.expression(index)?)
            }
            _ => format!("$copy_of({}, {room})", self.expression(index)?),
        })
    }

    /// A pointer to a block's contents, which needs no variable.
    fn expression(&mut self, index: usize) -> Option<String> {
        let block = &self.script.blocks[index];
        if matches!(block.contents, Contents::Stream(..)) {
            return Some(format!(
                "$stream_of({})",
                sized(self.stream(index).map_or(&[], |stream| &stream.contents))
            ));
        }
        if let Contents::Items(items) = &block.contents
            && let [only @ Datum::Record(_)] = &items[..]
        {
            return Some(format!("&{}", self.datum(only, block.item, true)?));
        }
        let initial = self.initial(block)??;
        if initial.starts_with('{') {
            Some(format!("({}){initial}", self.declare(block, "[]")?))
        } else {
            Some(initial)
        }
    }

    fn text(&self, units: &[u32], item: CTypeId) -> String {
        match (self.code.size_of(item), spelling(self.code, unqualified(self.code, item))) {
            (..=1, _) => literal::quoted("", units),
            (_, Some(name)) if name == "wchar_t" => literal::quoted("L", units),
            _ => format!(
                "{{{}}}",
                list(units.iter().chain(&[0]).map(|&unit| number(self.code, item, unit.into())))
            ),
        }
    }

    /// A string, if they read well as one and there may be a zero after them.
    fn bytes(&self, bytes: &[u8], item: CTypeId, may_be_string: bool) -> String {
        let legible =
            bytes.iter().filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()).count();
        let is_number = matches!(
            self.code.ty(self.code.bare(item)),
            CType::Integer { kind: IntegerKind::Number, sign: pathcomb_theory::word::Sign::Signed, .. }
        );
        if may_be_string && (2 * legible >= bytes.len() || is_character(self.code, item)) {
            return literal::string(bytes);
        }
        let one = |&byte: &u8| match is_number || is_character(self.code, item) {
            true => number(self.code, item, byte.into()),
            false => format!("{byte:#04x}"),
        };
        format!("{{{}}}", if bytes.is_empty() { "0".to_owned() } else { list(bytes.iter().map(one)) })
    }

    fn items(&mut self, items: &[Datum<'_>], ty: CTypeId) -> Option<String> {
        let items = items.iter().map(|item| self.datum(item, ty, false)).collect::<Option<Vec<_>>>()?;
        Some(format!("{{{}}}", if items.is_empty() { "0".to_owned() } else { list(items) }))
    }

    /// A value for a place of a type. As an initialiser it need not be an expression.
    fn datum(&mut self, datum: &Datum<'_>, ty: CTypeId, is_expression: bool) -> Option<String> {
        let (code, bare) = (self.code, self.code.ty(self.code.bare(ty)));
        let item = if let CType::Array { item, .. } = bare { *item } else { ty };
        let text = match datum {
            Datum::Zero => number(code, ty, 0),
            Datum::Integer(integer) => number(code, ty, integer.value),
            Datum::Float(_, value) => match bare {
                CType::Float { kind, .. } => literal::float(*value, *kind),
                _ => return None,
            },
            Datum::Address(block) if self.inlined.contains(block) => return self.expression(*block),
            Datum::Address(block) => self.variables.address(*block, 0),
            Datum::End(block) => {
                self.variables.address(*block, self.script.blocks[*block].count.value as u64)
            }
            Datum::Held(block) => self.variables.item(*block, 0, true),
            Datum::Result(call) => {
                self.used_results.insert(*call);
                self.variables.results[*call].clone()
            }
            Datum::Function(function) => code.function(*function).name.clone(),
            Datum::Stub(_, value) => callback(self.document, ty, value.value)?,
            Datum::Record(members) => {
                let members = self.members(members, ty)?;
                format!("{{{}}}", if members.is_empty() { "0".to_owned() } else { list(members) })
            }
            Datum::Items(items) => self.items(items, item)?,
            Datum::Characters { units: Units::Text(units), .. } => self.text(units, item),
            Datum::Characters { units: Units::Bytes(bytes), .. } => {
                self.bytes(bytes, item, (bytes.len() as u64) < code.size_of(ty))
            }
        };
        match is_expression && text.starts_with('{') {
            true => Some(format!("({}){text}", spelling(code, unqualified(code, ty))?)),
            false => Some(text),
        }
    }

    fn members(&mut self, members: &[Member<'_>], ty: CTypeId) -> Option<Vec<String>> {
        let code = self.code;
        let CType::Record { fields: Some(fields), .. } = code.ty(code.bare(ty)) else { return None };
        let mut written = Vec::new();
        for Member { field, datum, .. } in members {
            let field = fields.get(*field)?;
            match datum {
                Datum::Zero => {}
                _ if code.size_of(field.ty) == 0 => {}
                Datum::Record(inner) if field.name.is_empty() => {
                    written.extend(self.members(inner, field.ty)?)
                }
                _ if field.name.is_empty() => {}
                _ => written.push(format!(".{} = {}", field.name, self.datum(datum, field.ty, false)?)),
            }
        }
        Some(written)
    }
}

fn is_character(code: &Code, ty: CTypeId) -> bool {
    matches!(code.ty(code.bare(ty)), CType::Integer { kind: IntegerKind::Character, .. })
}
