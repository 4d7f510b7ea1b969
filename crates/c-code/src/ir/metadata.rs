//! The debug information. Most of it is never needed, so a node stays text until it is asked for.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::token::{unescape, unescape_name};

#[derive(Debug, Default)]
pub struct Metadata {
    text: String,
    nodes: FxHashMap<u32, Range<usize>>,
    /// The structs and unions that have fields.
    records: Vec<u32>,
    typedefs: Vec<u32>,
    files: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    metadata: &'a Metadata,
    pub id: u32,
    /// Such as `DIBasicType`. Empty for a list.
    pub kind: &'a str,
    fields: &'a str,
}

impl Metadata {
    /// Takes a line such as `!7 = distinct !DIFile(…)`.
    pub fn add(&mut self, line: &str) -> Option<()> {
        let (id, node) = line.strip_prefix('!')?.split_once(" = ")?;
        let (id, node) = (id.parse().ok()?, node.trim_start_matches("distinct ").strip_prefix('!')?);
        if node.starts_with("DICompositeType(") && node.contains(" elements: ") {
            self.records.push(id);
        } else if node.starts_with("DIDerivedType(tag: DW_TAG_typedef") {
            self.typedefs.push(id);
        } else if node.starts_with("DIFile(") {
            self.files.push(id);
        }
        self.nodes.insert(id, self.text.len()..self.text.len() + node.len());
        self.text.push_str(node);
        Some(())
    }

    pub fn node(&self, id: u32) -> Option<Node<'_>> {
        let (kind, fields) = self.text[self.nodes.get(&id)?.clone()].split_once(['(', '{'])?;
        Some(Node { metadata: self, id, kind, fields: fields.trim_end().strip_suffix([')', '}'])? })
    }

    pub fn records(&self) -> impl Iterator<Item = Node<'_>> {
        self.records.iter().filter_map(|&id| self.node(id))
    }

    pub fn typedefs(&self) -> impl Iterator<Item = Node<'_>> {
        self.typedefs.iter().filter_map(|&id| self.node(id))
    }

    pub fn files(&self) -> impl Iterator<Item = Node<'_>> {
        self.files.iter().filter_map(|&id| self.node(id))
    }

    fn named(&self, reference: &str) -> Option<Node<'_>> {
        self.node(reference.strip_prefix('!')?.parse().ok()?)
    }
}

impl<'a> Node<'a> {
    pub fn field(self, name: &str) -> Option<&'a str> {
        let bytes = self.fields.as_bytes();
        let (mut start, mut is_quoted) = (0, false);
        for at in 0..=bytes.len() {
            if at < bytes.len() && (is_quoted || bytes[at] != b',') {
                is_quoted ^= bytes[at] == b'"';
                continue;
            }
            if let Some(value) =
                self.fields[start..at].strip_prefix(name).and_then(|rest| rest.strip_prefix(": "))
            {
                return Some(value);
            }
            start = at + 1 + usize::from(bytes.get(at + 1) == Some(&b' '));
        }
        None
    }

    pub fn number(self, name: &str) -> Option<u64> {
        self.field(name)?.parse().ok()
    }

    pub fn bytes(self, name: &str) -> Vec<u8> {
        unescape(self.field(name).unwrap_or_default().trim_matches('"'))
    }

    pub fn name(self) -> String {
        unescape_name(self.field("name").unwrap_or_default().trim_matches('"'))
    }

    pub fn has_flag(self, flag: &str) -> bool {
        self.field("flags").is_some_and(|flags| flags.contains(flag))
    }

    pub fn child(self, name: &str) -> Option<Node<'a>> {
        self.metadata.named(self.field(name)?)
    }

    /// The items of the list in a field. `null` is none.
    pub fn list(self, name: &str) -> Vec<Option<Node<'a>>> {
        let items = self.child(name).map_or("", |list| list.fields);
        items.split(", ").filter(|item| !item.is_empty()).map(|item| self.metadata.named(item)).collect()
    }
}
