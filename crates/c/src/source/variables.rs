//! The variables that hold a script's blocks and results.

use std::collections::HashSet;

use pathcomb_c_code::{CType, CTypeId, Code, Function};

use super::{Vocabulary, identifier};
use crate::plan::{Block, Contents, Datum, Script};

/// A larger block is not for the stack.
const MAX_LOCAL: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style<'a> {
    /// Every block is on the heap, where a sanitizer knows its bounds best. With `are_roots` the variables are
    /// static, so that what they point to is no leak.
    Exact { are_roots: bool },
    /// As a person would write it. It says for each block whether something frees it.
    Plain { freed: &'a [bool] },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Pointer,
    Array,
    /// The variable is the one item.
    Single,
}

pub struct Variables<'a> {
    pub(super) style: Style<'a>,
    pub(super) blocks: Vec<(String, Form)>,
    /// For each call.
    pub results: Vec<String>,
}

impl<'a> Variables<'a> {
    pub fn new(code: &Code, vocabulary: &Vocabulary, script: &Script<'_>, style: Style<'a>) -> Variables<'a> {
        let mut taken = HashSet::new();
        let mut fresh = |wish: &str| {
            let wish = match wish.chars().next() {
                Some(first) if !first.is_ascii_digit() && !vocabulary.is_outer(wish) => wish.to_owned(),
                _ => format!("the_{}", if wish.is_empty() { "value" } else { wish }),
            };
            let mut names = [wish.clone()].into_iter().chain((2..).map(|number| format!("{wish}{number}")));
            names.find(|name| !vocabulary.is_outer(name) && taken.insert(name.clone())).unwrap_or_default()
        };
        let mut results = vec![fresh("result"); script.calls.len()];
        // A list of pointers has the first claim on the name that it shares with what they point to.
        let is_list = |block: &Block<'_>| matches!(&block.contents, Contents::Items(items) if matches!(items[..], [Datum::Address(_), ..]));
        let claims: Vec<_> = script
            .blocks
            .iter()
            .map(|block| is_list(block).then(|| fresh(&identifier(&block.name))))
            .collect();
        let mut blocks = Vec::new();
        for (index, block) in script.blocks.iter().enumerate() {
            let (size, is_void) = (code.size_of(block.item), *code.ty(code.bare(block.item)) == CType::Void);
            let is_local = matches!(style, Style::Plain { freed } if freed.get(index) != Some(&true))
                && (size > 0 || is_void)
                && size.saturating_mul(block.count.value as u64) <= MAX_LOCAL;
            let form = match &block.contents {
                Contents::Stream(..) => Form::Pointer,
                _ if !is_local => Form::Pointer,
                Contents::Items(items) if items.len() == 1 && size > 1 => Form::Single,
                Contents::Uninitialised if block.count.value == 1 && size > 1 => Form::Single,
                _ => Form::Array,
            };
            blocks.push((claims[index].clone().unwrap_or_else(|| fresh(&identifier(&block.name))), form));
        }
        for (name, call) in results.iter_mut().zip(&script.calls).rev().skip(1) {
            *name = match call.product {
                Some(_) => fresh(&noun(code, code.function(call.function))),
                None => fresh("earlier"),
            };
        }
        Variables { style, blocks, results }
    }

    /// A pointer to an item of a block.
    pub fn address(&self, block: usize, item: u64) -> String {
        let (name, form) = &self.blocks[block];
        let start = if *form == Form::Single { format!("&{name}") } else { name.clone() };
        if item == 0 { start } else { format!("{start} + {item}") }
    }

    /// An item of a block. The only one of a block on the heap starts with a star.
    pub fn item(&self, block: usize, item: u64, is_only: bool) -> String {
        match &self.blocks[block] {
            (name, Form::Single) => name.clone(),
            (name, Form::Pointer) if is_only => format!("*{name}"),
            (name, _) => format!("{name}[{item}]"),
        }
    }
}

/// What to call the thing that a function returns.
fn noun(code: &Code, function: &Function) -> String {
    fn name(code: &Code, ty: CTypeId) -> &str {
        match code.ty(ty) {
            CType::Pointer(inner) | CType::Const(inner) => name(code, *inner),
            CType::Typedef { name, .. } | CType::Record { tag: name, .. } => name,
            _ => "",
        }
    }
    let name = function.signature.as_ref().map_or("", |signature| name(code, signature.result));
    let name = identifier(name.trim_end_matches("_t")).to_lowercase();
    let is_keyword = [
        "struct", "union", "enum", "int", "char", "float", "double", "long", "short", "case", "switch",
        "register",
    ];
    if name.is_empty() || is_keyword.contains(&name.as_str()) { "object".to_owned() } else { name }
}
