//! Reads the source's types from the debug information of all units.

use pathcomb_theory::word::Sign;
use rustc_hash::FxHashMap;

use crate::ir::{Node, Symbol};
use crate::link::Linked;
use crate::{Architecture, CType, CTypeId, Field, FloatKind, IntegerKind};

const VOID: CTypeId = CTypeId(0);
const MAX_DEPTH: u32 = 100;

pub(crate) struct DebugTypes<'a> {
    pub units: &'a [Linked<'a>],
    pub types: Vec<CType>,
    /// The line tells apart two structs of one tag, whose fields are not known yet.
    ids: FxHashMap<(CType, u64), CTypeId>,
    nodes: FxHashMap<(usize, u32), CTypeId>,
    /// The first definition of each tag, for the units that only declare it.
    definitions: FxHashMap<(String, bool), (usize, Node<'a>)>,
    /// Records with a tag can hold pointers to themselves, so their fields come last.
    unfilled: Vec<(CTypeId, usize, Node<'a>)>,
    depth: u32,
}

impl<'a> DebugTypes<'a> {
    pub fn new(units: &'a [Linked<'a>]) -> DebugTypes<'a> {
        let mut definitions = FxHashMap::default();
        for (unit, linked) in units.iter().enumerate() {
            for node in linked.module.ir.metadata.records() {
                if let Some(is_union) = is_union(node).filter(|_| !node.has_flag("DIFlagFwdDecl")) {
                    definitions.entry((node.name(), is_union)).or_insert((unit, node));
                }
            }
        }
        let (ids, nodes, unfilled) = Default::default();
        DebugTypes { units, types: vec![CType::Void], ids, nodes, definitions, unfilled, depth: 0 }
    }

    pub fn finish(mut self) -> Vec<CType> {
        while let Some((id, unit, node)) = self.unfilled.pop() {
            let read = self.fields(unit, node);
            if let CType::Record { fields, .. } = &mut self.types[id.0 as usize] {
                *fields = Some(read);
            }
        }
        self.types
    }

    pub fn enumerators(&self) -> Vec<(String, i128)> {
        let nodes = self.units.iter().flat_map(|linked| linked.module.ir.metadata.records());
        nodes.filter(|node| node.field("tag") == Some("DW_TAG_enumeration_type")).flat_map(members).collect()
    }

    /// Adds the user's types that only bodies mention, as rules and type hints may name them.
    pub fn read_named(&mut self) {
        for (unit, linked) in self.units.iter().enumerate() {
            for node in linked.module.ir.metadata.records().chain(linked.module.ir.metadata.typedefs()) {
                if self.file(unit, node).is_some() && !node.name().is_empty() {
                    self.read(unit, Some(node));
                }
            }
        }
    }

    pub fn of_global(&mut self, unit: usize, symbol: &Symbol) -> Option<CTypeId> {
        let variable = self.units[unit].module.ir.metadata.node(symbol.debug?)?.child("var")?;
        Some(self.read(unit, variable.child("type")))
    }

    pub fn intern(&mut self, ty: CType, line: u64) -> CTypeId {
        *self.ids.entry((ty, line)).or_insert_with_key(|(ty, _)| {
            self.types.push(ty.clone());
            CTypeId(self.types.len() as u32 - 1)
        })
    }

    /// No node means `void`.
    pub fn read(&mut self, unit: usize, node: Option<Node<'a>>) -> CTypeId {
        let Some(node) = node.filter(|_| self.depth < MAX_DEPTH) else { return VOID };
        if let Some(&id) = self.nodes.get(&(unit, node.id)) {
            return id;
        }
        self.nodes.insert((unit, node.id), VOID);
        self.depth += 1;
        let id = self.translate(unit, node);
        self.depth -= 1;
        self.nodes.insert((unit, node.id), id);
        id
    }

    fn translate(&mut self, unit: usize, node: Node<'a>) -> CTypeId {
        if let Some(is_union) = is_union(node) {
            return self.record(unit, node, is_union);
        }
        let base = self.read(unit, node.child("baseType"));
        let bits = node.number("size").unwrap_or(0);
        let ty = match (node.kind, node.field("tag").unwrap_or_default()) {
            ("DIBasicType", _) => basic(node, bits, self.units[unit].module.ir.architecture),
            ("DISubroutineType", _) => {
                let mut list = node.list("types");
                let is_variadic = list.len() > 1 && list.pop_if(|last| last.is_none()).is_some();
                let mut types = list.into_iter().map(|item| self.read(unit, item));
                CType::Function {
                    result: types.next().unwrap_or(VOID),
                    parameters: types.collect(),
                    is_variadic,
                }
            }
            (_, "DW_TAG_pointer_type") => CType::Pointer(base),
            (_, "DW_TAG_const_type") => CType::Const(base),
            (_, "DW_TAG_typedef") => {
                CType::Typedef { name: node.name(), inner: base, file: self.file(unit, node) }
            }
            (_, "DW_TAG_volatile_type" | "DW_TAG_restrict_type" | "DW_TAG_atomic_type") => return base,
            (_, "DW_TAG_array_type") if !node.has_flag("DIFlagVector") => {
                let ranges = node.list("elements").into_iter().flatten().rev();
                return ranges.fold(base, |item, range| {
                    self.intern(CType::Array { item, count: range.number("count") }, 0)
                });
            }
            (_, "DW_TAG_enumeration_type") => {
                let members = members(node);
                let sign = match self.bare(base) {
                    CType::Integer { sign, .. } => *sign,
                    _ if members.iter().any(|(_, value)| *value < 0) => Sign::Signed,
                    _ => Sign::Unsigned,
                };
                let width = if (1..=128).contains(&bits) { bits as u8 } else { 32 };
                CType::Enumeration { tag: node.name(), width, sign, members }
            }
            _ => CType::Other { name: node.name(), size: bits / 8 },
        };
        self.intern(ty, 0)
    }

    pub fn bare(&self, mut id: CTypeId) -> &CType {
        while let CType::Typedef { inner, .. } | CType::Const(inner) = &self.types[id.0 as usize] {
            id = *inner;
        }
        &self.types[id.0 as usize]
    }

    fn record(&mut self, unit: usize, node: Node<'a>, is_union: bool) -> CTypeId {
        let tag = node.name();
        if node.has_flag("DIFlagFwdDecl") {
            return match self.definitions.get(&(tag.clone(), is_union)) {
                Some(&(unit, definition)) => self.read(unit, Some(definition)),
                None => self.intern(CType::Record { tag, is_union, size: 0, fields: None, file: None }, 0),
            };
        }
        let fields = tag.is_empty().then(|| self.fields(unit, node));
        let (is_filled, count) = (fields.is_some(), self.types.len());
        let (size, file) = (node.number("size").unwrap_or(0) / 8, self.file(unit, node));
        let id = self
            .intern(CType::Record { tag, is_union, size, fields, file }, node.number("line").unwrap_or(1));
        if !is_filled && self.types.len() > count {
            self.unfilled.push((id, unit, node));
        }
        id
    }

    fn fields(&mut self, unit: usize, record: Node<'a>) -> Vec<Field> {
        let members = record.list("elements").into_iter().flatten();
        let field = |member: Node<'a>| Field {
            name: member.name(),
            ty: self.read(unit, member.child("baseType")),
            bit_offset: member.number("offset").unwrap_or(0),
            bit_width: member.has_flag("DIFlagBitField").then(|| member.number("size").unwrap_or(0) as u8),
        };
        let members = members.filter(|member| member.field("tag") == Some("DW_TAG_member"));
        members.map(field).filter(|field| field.bit_width != Some(0)).collect()
    }

    fn file(&self, unit: usize, node: Node) -> Option<u32> {
        let linked = &self.units[unit];
        Some(linked.files[(*linked.module.file_indices.get(&node.child("file")?.id)?)? as usize])
    }
}

fn members(enumeration: Node) -> Vec<(String, i128)> {
    let member = |member: Node| Some((member.name(), member.field("value")?.parse().ok()?));
    enumeration.list("elements").into_iter().flatten().filter_map(member).collect()
}

/// None if it is neither a struct nor a union.
fn is_union(node: Node) -> Option<bool> {
    match node.field("tag")? {
        "DW_TAG_structure_type" => Some(false),
        "DW_TAG_union_type" => Some(true),
        _ => None,
    }
}

fn basic(node: Node, bits: u64, architecture: Architecture) -> CType {
    let name = node.name();
    let encoding = node.field("encoding").unwrap_or_default().trim_start_matches("DW_ATE_");
    let kind = match (encoding, bits) {
        ("float", 32) => FloatKind::Single,
        ("float", 64) => FloatKind::Double,
        ("float", 128) if architecture == Architecture::X86_64 && name == "long double" => {
            FloatKind::Extended
        }
        ("float", 128) => FloatKind::Quadruple,
        ("signed" | "signed_char" | "unsigned" | "unsigned_char" | "boolean" | "UTF", 1..=128) => {
            let sign = if encoding.starts_with("signed") { Sign::Signed } else { Sign::Unsigned };
            let kind = match (encoding, &*name) {
                ("boolean", _) => IntegerKind::Bool,
                (_, "char") => IntegerKind::Character,
                _ => IntegerKind::Number,
            };
            return CType::Integer { name, width: bits as u8, sign, kind };
        }
        _ => return CType::Other { name, size: bits / 8 },
    };
    CType::Float { name, kind }
}
