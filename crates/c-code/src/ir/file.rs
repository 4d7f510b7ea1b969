//! The lines of a whole module.

use std::str::Lines;

use super::parser::{MAX_NESTING, Parser};
use super::simplify::simplify;
use super::token::Token;
use super::{Block, Definition, File, Item, Linkage, Metadata, Op, Places, SymbolId};
use crate::Architecture;

/// The analyses of a body take more than linear time.
const MAX_BODY_LINES: usize = 200_000;

pub enum Failure {
    /// It is sound, but past what we take.
    Refused(String),
    Unreadable(String),
}

/// An instruction that cannot be read becomes [`Op::Unsupported`]. Anything larger is an error.
pub fn parse(text: &str, places: &mut Places) -> Result<File, Failure> {
    let mut parser = Parser::default();
    let mut metadata = Metadata::default();
    let mut triple = "";
    let mut body = None;
    for (number, line) in text.lines().enumerate() {
        body = if line.starts_with("define ") { Some((number, line)) } else { body.filter(|_| line != "}") };
        if let Some((_, head)) = body.filter(|(first, _)| number - first > MAX_BODY_LINES) {
            let name = head.split_once('@').and_then(|(_, rest)| rest.split('(').next()).unwrap_or_default();
            return Err(Failure::Refused(format!("`{name}` has more than {MAX_BODY_LINES} instructions")));
        }
        if line.starts_with('!') {
            metadata.add(line);
        } else if let Some((name, ty)) = line.strip_prefix('%').and_then(|rest| rest.split_once(" = type ")) {
            parser.unread_types.insert(name.trim_matches('"'), ty);
        } else if let Some(rest) = line.strip_prefix("target triple = ") {
            triple = rest.trim_matches('"');
        } else if line.starts_with("target datalayout") && line.contains("i128:128") {
            parser.types.wide_integer_align = 16;
        }
    }
    let architecture = match triple.split('-').next() {
        Some("x86_64") if !triple.ends_with("x32") => Architecture::X86_64,
        Some("aarch64" | "arm64") => Architecture::AArch64,
        _ => {
            return Err(Failure::Refused(format!(
                "its target is `{triple}`, and only x86-64 and AArch64 are supported"
            )));
        }
    };

    let mut reader = Reader { text, lines: text.lines(), parser, metadata: &metadata, places };
    while let Some(line) = reader.lines.next() {
        if line.starts_with('@') || line.starts_with("define ") || line.starts_with("declare ") {
            reader.symbol(line).ok_or_else(|| {
                if reader.parser.is_too_deep {
                    return Failure::Refused(format!(
                        "a type or a constant is nested more than {MAX_NESTING} deep"
                    ));
                }
                Failure::Unreadable(format!(
                    "a line is not understood: {}",
                    line.chars().take(200).collect::<String>()
                ))
            })?;
        }
    }
    let Parser { types, mut symbols, .. } = reader.parser;
    for index in 0..symbols.len() {
        let mut item = std::mem::take(&mut symbols[index].item);
        if let Item::Function(definition) = &mut item {
            simplify(definition, &symbols);
        }
        symbols[index].item = item;
    }
    for file in metadata.files() {
        places.file(file);
    }
    Ok(File { architecture, types, symbols, metadata })
}

struct Reader<'a, 'b, 'c> {
    text: &'a str,
    lines: Lines<'a>,
    parser: Parser<'a>,
    metadata: &'b Metadata,
    places: &'b mut Places<'c>,
}

impl<'a> Reader<'a, '_, '_> {
    fn symbol(&mut self, line: &'a str) -> Option<()> {
        self.parser.start(line);
        self.parser.locals.clear();
        let debug = self.parser.attachment("dbg");
        let (id, linkage, item) = match self.parser.take()? {
            Token::Global(name) => self.variable(name)?,
            first => self.function(first == Token::Word("define"))?,
        };
        let symbol = &mut self.parser.symbols[id];
        symbol.place = debug.and_then(|node| self.places.declaration(self.metadata.node(node)?));
        (symbol.linkage, symbol.item, symbol.debug) = (linkage, item, debug);
        Some(())
    }

    fn variable(&mut self, name: &'a str) -> Option<(SymbolId, Linkage, Item)> {
        let parser = &mut self.parser;
        let id = parser.symbol(name);
        parser.expect(b'=')?;
        let flags = parser.flags();
        let (linkage, ty) = (linkage(&flags, Linkage::Strong), parser.ty()?);
        let item = if flags.contains(&"alias") {
            while !parser.accept(b',') {
                parser.peek()?;
                parser.skip_group();
            }
            // An expression comes without its type.
            let start = parser.at;
            Item::Alias(parser.typed().or_else(|| {
                parser.at = start;
                parser.value_of(super::TypeId::POINTER)
            })?)
        } else if flags.contains(&"ifunc") {
            return Some((id, Linkage::Declared, Item::Function(Definition::default())));
        } else {
            let value = (linkage > Linkage::Declared).then(|| parser.value_of(ty)).flatten();
            Item::Variable {
                ty,
                value: value.map(|typed| typed.value),
                is_constant: flags.contains(&"constant"),
            }
        };
        Some((id, linkage, item))
    }

    fn function(&mut self, has_body: bool) -> Option<(SymbolId, Linkage, Item)> {
        let parser = &mut self.parser;
        let linkage = linkage(&parser.flags(), if has_body { Linkage::Strong } else { Linkage::Declared });
        let mut definition = Definition { result: parser.ty()?, ..Definition::default() };
        let Token::Global(name) = parser.take()? else { return None };
        let id = parser.symbol(name);
        parser.expect(b'(')?;
        let parameter = |parser: &mut Parser| {
            if parser.accept_ellipsis() { Some(None) } else { parser.passed().map(Some) }
        };
        let parameters = parser.list(b')', parameter)?;
        definition.is_variadic = parameters.iter().any(Option::is_none);
        definition.parameters = parameters.into_iter().flatten().collect();
        if has_body {
            definition.blocks = self.blocks()?;
        }
        definition.names = vec![String::new(); self.parser.locals.len()];
        for (name, local) in self.parser.locals.drain() {
            definition.names[local as usize] = name.to_owned();
        }
        Some((id, linkage, Item::Function(definition)))
    }

    fn blocks(&mut self) -> Option<Vec<Block>> {
        let mut blocks: Vec<Block> = Vec::new();
        loop {
            let line = self.whole_line()?;
            self.parser.start(line);
            match self.parser.tokens[..] {
                [] => {}
                [Token::Mark(b'}')] => return Some(blocks).filter(|blocks| !blocks.is_empty()),
                [Token::Word(name) | Token::Text(name), Token::Mark(b':')] => {
                    blocks.push(Block { label: self.parser.local(name), statements: Vec::new() });
                }
                _ => {
                    let mut statement = self.parser.statement();
                    if !matches!(statement.op, Op::Declare(..) | Op::Nothing) {
                        let node = self.parser.attachment("dbg").and_then(|node| self.metadata.node(node));
                        statement.place = node.and_then(|node| self.places.location(node));
                    }
                    if blocks.is_empty() {
                        blocks.push(Block { label: self.parser.local(""), statements: Vec::new() });
                    }
                    blocks.last_mut()?.statements.push(statement);
                }
            }
        }
    }

    /// The next line, with the cases if it is a switch.
    fn whole_line(&mut self) -> Option<&'a str> {
        let first = self.lines.next()?;
        if !first.ends_with('[') {
            return Some(first);
        }
        let last = self.lines.find(|line| line.trim_start().starts_with(']'))?;
        let offset = |line: &str| line.as_ptr().addr() - self.text.as_ptr().addr();
        Some(&self.text[offset(first)..offset(last) + last.len()])
    }
}

fn linkage(flags: &[&str], default: Linkage) -> Linkage {
    let named = flags.iter().find_map(|flag| {
        Some(match *flag {
            "private" => Linkage::Private,
            "internal" | "appending" => Linkage::Static,
            "available_externally" => Linkage::Inline,
            "weak" | "weak_odr" | "linkonce" | "linkonce_odr" => Linkage::Weak,
            "common" => Linkage::Common,
            "extern_weak" => Linkage::Optional,
            "external" => Linkage::Declared,
            _ => return None,
        })
    });
    named.unwrap_or(default)
}
