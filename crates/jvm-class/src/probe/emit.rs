//! Writes new bytecode, and the constants that it needs.

use rustc_hash::FxHashMap;

use crate::bytes::Put;
use crate::pool::encode_text;
use crate::{JavaType, Kind, Member};

const PROBE: &str = "pathcomb/Probe";

pub(super) mod op {
    pub const AASTORE: u8 = 83;
    pub const DUP: u8 = 89;
    pub const DUP2: u8 = 92;
    pub const IFEQ: u8 = 153;
    pub const GOTO: u8 = 167;
    pub const JSR: u8 = 168;
    pub const TABLESWITCH: u8 = 170;
    pub const IRETURN: u8 = 172;
    pub const RETURN: u8 = 177;
    pub const INVOKEVIRTUAL: u8 = 182;
    pub const INVOKESTATIC: u8 = 184;
    pub const INVOKEINTERFACE: u8 = 185;
    pub const ANEWARRAY: u8 = 189;
    pub const ATHROW: u8 = 191;
    pub const GOTO_W: u8 = 200;
    pub const JSR_W: u8 = 201;
}

/// The entries that are added to a class's pool.
pub(super) struct Constants {
    /// One more than the last index. The class cannot be written once this has outgrown 16 bits.
    pub count: usize,
    pub bytes: Vec<u8>,
    known: FxHashMap<Vec<u8>, u16>,
    probes: FxHashMap<(&'static str, &'static str), u16>,
}

impl Constants {
    pub fn after(count: usize) -> Constants {
        Constants { count, bytes: Vec::new(), known: FxHashMap::default(), probes: FxHashMap::default() }
    }

    fn add(&mut self, tag: u8, parts: &[&[u8]]) -> u16 {
        let entry = [&[tag][..], &parts.concat()].concat();
        *self.known.entry(entry).or_insert_with_key(|entry| {
            self.bytes.extend(entry);
            self.count += 1;
            (self.count - 1) as u16
        })
    }

    fn refer(&mut self, tag: u8, indices: &[u16]) -> u16 {
        let bytes: Vec<u8> = indices.iter().flat_map(|index| index.to_be_bytes()).collect();
        self.add(tag, &[&bytes])
    }

    fn units(&mut self, units: impl IntoIterator<Item = u16>) -> u16 {
        let bytes = encode_text(units);
        self.add(1, &[&(bytes.len() as u16).to_be_bytes(), &bytes])
    }

    pub fn text(&mut self, text: &str) -> u16 {
        self.units(text.encode_utf16())
    }

    pub fn class(&mut self, name: &str) -> u16 {
        let name = self.text(name);
        self.refer(7, &[name])
    }

    pub fn method(&mut self, method: &Member, is_of_interface: bool) -> u16 {
        let texts = [self.text(&method.name), self.text(&method.descriptor)];
        let parts = [self.class(&method.class), self.refer(12, &texts)];
        self.refer(10 + u8::from(is_of_interface), &parts)
    }

    pub fn handle(&mut self, kind: u8, member: u16) -> u16 {
        self.add(15, &[&[kind], &member.to_be_bytes()])
    }

    pub fn call_site(&mut self, bootstrap: u16, name_and_type: u16) -> u16 {
        self.refer(18, &[bootstrap, name_and_type])
    }

    fn probe(&mut self, name: &'static str, descriptor: &'static str) -> u16 {
        if let Some(&known) = self.probes.get(&(name, descriptor)) {
            return known;
        }
        let index = self.method(&Member::new(PROBE, name, descriptor), false);
        self.probes.insert((name, descriptor), index);
        index
    }
}

pub(super) struct Emitter<'c> {
    pub constants: &'c mut Constants,
    pub bytes: Vec<u8>,
}

impl<'c> Emitter<'c> {
    pub fn new(constants: &'c mut Constants) -> Emitter<'c> {
        Emitter { constants, bytes: Vec::new() }
    }

    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }

    pub fn op(&mut self, opcode: u8) -> &mut Self {
        self.bytes.push(opcode);
        self
    }

    pub fn op16(&mut self, opcode: u8, operand: u16) -> &mut Self {
        self.op(opcode).bytes.put16(operand);
        self
    }

    pub fn int(&mut self, value: u32) -> &mut Self {
        match value {
            0..=5 => self.op(3 + value as u8),
            6..0x80 => self.op(16).op(value as u8),
            0x80..0x8000 => self.op16(17, value as u16),
            _ => {
                let index = self.constants.add(3, &[&value.to_be_bytes()]);
                self.op16(19, index)
            }
        }
    }

    pub fn null(&mut self) -> &mut Self {
        self.op(1)
    }

    pub fn string(&mut self, units: impl IntoIterator<Item = u16>) -> &mut Self {
        let text = self.constants.units(units);
        let index = self.constants.refer(8, &[text]);
        self.op16(19, index)
    }

    pub fn duplicate(&mut self, kind: Kind) -> &mut Self {
        self.op(if kind.slots() == 2 { op::DUP2 } else { op::DUP })
    }

    pub fn load(&mut self, kind: Kind, slot: usize) -> &mut Self {
        self.local(21 + kind as u8, slot)
    }

    pub fn store(&mut self, kind: Kind, slot: usize) -> &mut Self {
        self.local(54 + kind as u8, slot)
    }

    fn local(&mut self, opcode: u8, slot: usize) -> &mut Self {
        const WIDE: u8 = 196;
        match u8::try_from(slot) {
            Ok(slot) => self.op(opcode).op(slot),
            Err(_) => self.op(WIDE).op16(opcode, slot as u16),
        }
    }

    pub fn probe(&mut self, name: &'static str, descriptor: &'static str) -> &mut Self {
        let index = self.constants.probe(name, descriptor);
        self.op16(op::INVOKESTATIC, index)
    }

    /// Makes an `Object[]` whose length is on the stack.
    pub fn new_objects(&mut self) -> &mut Self {
        let class = self.constants.class("java/lang/Object");
        self.op16(op::ANEWARRAY, class)
    }

    /// Makes a reference of the top of the stack, which has this type.
    pub fn boxed(&mut self, ty: &JavaType) -> &mut Self {
        let JavaType::Primitive(primitive) = ty else { return self };
        let (class, letter) = (primitive.box_class(), primitive.letter());
        let index =
            self.constants.method(&Member::new(class, "valueOf", &format!("({letter})L{class};")), false);
        self.op16(op::INVOKESTATIC, index)
    }

    /// Logs the top of the stack, and pops it.
    pub fn log(&mut self, kind: Kind) -> &mut Self {
        self.probe("value", ["(I)V", "(J)V", "(F)V", "(D)V", "(Ljava/lang/Object;)V"][kind as usize])
    }
}
