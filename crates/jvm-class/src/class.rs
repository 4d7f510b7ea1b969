//! The outer structure of a class file.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::bytes::Put;
use crate::code::Allowance;
use crate::{Code, Damage, Member, Pool, Reader};

const MAGIC: u32 = 0xcafe_babe;
/// What to take from a major version to get the Java release.
const RELEASE_OFFSET: u16 = 44;

/// A class file or a jar that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot read {file}: {damage}")]
pub struct ClassError {
    /// A path, or `library.jar!/a/B.class`.
    pub file: String,
    pub damage: Damage,
}

/// Access flags. Some bits mean different things on classes, fields and methods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access(pub u16);

impl Access {
    pub const PUBLIC: u16 = 0x1;
    pub const PRIVATE: u16 = 0x2;
    pub const PROTECTED: u16 = 0x4;
    pub const STATIC: u16 = 0x8;
    pub const FINAL: u16 = 0x10;
    pub const BRIDGE: u16 = 0x40;
    pub const VARARGS: u16 = 0x80;
    pub const NATIVE: u16 = 0x100;
    pub const INTERFACE: u16 = 0x200;
    pub const ABSTRACT: u16 = 0x400;
    pub const SYNTHETIC: u16 = 0x1000;
    pub const ANNOTATION: u16 = 0x2000;
    pub const ENUM: u16 = 0x4000;

    /// Whether any of the flags is set.
    pub fn has(self, flags: u16) -> bool {
        self.0 & flags != 0
    }
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Arc<str>,
    pub bytes: Vec<u8>,
    pub(crate) name_index: u16,
}

impl Attribute {
    pub(crate) fn read_all(reader: &mut Reader<'_>, pool: &Pool) -> Result<Vec<Attribute>, Damage> {
        reader.list(|reader| {
            let (name_index, length) = (reader.u16()?, reader.u32()?);
            let bytes = reader.take(length as usize)?.to_vec();
            Ok(Attribute { name: pool.text(name_index)?.clone(), bytes, name_index })
        })
    }

    pub(crate) fn write_all(attributes: &[Attribute], out: &mut Vec<u8>) {
        out.put16(attributes.len() as u16);
        for attribute in attributes {
            out.put16(attribute.name_index);
            out.put32(attribute.bytes.len() as u32);
            out.extend(&attribute.bytes);
        }
    }

    /// A reader of the attribute with this name.
    pub fn find<'a>(attributes: &'a [Attribute], name: &str) -> Option<Reader<'a>> {
        attributes.iter().find(|attribute| &*attribute.name == name).map(|found| Reader::new(&found.bytes))
    }
}

/// A field or a method.
#[derive(Clone, Debug)]
pub struct Definition {
    pub access: Access,
    pub member: Member,
    pub attributes: Vec<Attribute>,
    pub code: Option<Arc<Code>>,
    /// Where the pool has its name and its descriptor.
    pub(crate) indices: [u16; 2],
}

impl Definition {
    pub fn attribute(&self, name: &str) -> Option<Reader<'_>> {
        Attribute::find(&self.attributes, name)
    }

    pub fn is_static(&self) -> bool {
        self.access.has(Access::STATIC)
    }

    /// Old compilers say so with an attribute.
    pub fn is_synthetic(&self) -> bool {
        self.access.has(Access::SYNTHETIC) || self.attribute("Synthetic").is_some()
    }
}

#[derive(Clone, Debug)]
pub struct ClassFile {
    /// Where it was read from, for messages.
    pub file: String,
    pub major: u16,
    pub minor: u16,
    pub pool: Pool,
    pub access: Access,
    pub name: Arc<str>,
    pub superclass: Option<Arc<str>>,
    pub interfaces: Vec<Arc<str>>,
    pub fields: Vec<Definition>,
    pub methods: Vec<Definition>,
    pub attributes: Vec<Attribute>,
    /// The bytes between the pool and the methods.
    pub(crate) middle: Vec<u8>,
}

impl ClassFile {
    pub fn parse(bytes: &[u8], file: &str) -> Result<ClassFile, ClassError> {
        ClassFile::read(bytes, file).map_err(|damage| ClassError { file: file.to_owned(), damage })
    }

    fn read(bytes: &[u8], file: &str) -> Result<ClassFile, Damage> {
        let reader = &mut Reader::new(bytes);
        if reader.u32() != Ok(MAGIC) {
            return Err(Damage::new("it is not a class file"));
        }
        let (minor, major) = (reader.u16()?, reader.u16()?);
        let pool = Pool::read(reader)?;
        let start = reader.position();
        let (access, name) = (Access(reader.u16()?), pool.class(reader.u16()?)?.clone());
        let superclass = match reader.u16()? {
            0 => None,
            index => Some(pool.class(index)?.clone()),
        };
        let interfaces = reader.list(|reader| pool.class(reader.u16()?).cloned())?;
        let definition = |reader: &mut Reader<'_>| {
            let (access, indices) = (Access(reader.u16()?), [reader.u16()?, reader.u16()?]);
            let (own_name, descriptor) = (pool.text(indices[0])?.clone(), pool.text(indices[1])?.clone());
            let member = Member { class: name.clone(), name: own_name, descriptor };
            Ok(Definition {
                access,
                member,
                attributes: Attribute::read_all(reader, &pool)?,
                code: None,
                indices,
            })
        };
        let fields = reader.list(definition)?;
        let middle = reader.since(start).to_vec();
        let mut methods = reader.list(definition)?;
        let mut known = FxHashSet::default();
        if let Some(twin) = methods.iter().find(|method| !known.insert(&method.member)) {
            return Err(Damage(format!("it has the method {} twice", twin.member.name)));
        }
        let attributes = Attribute::read_all(reader, &pool)?;
        let bootstraps = match Attribute::find(&attributes, "BootstrapMethods") {
            Some(mut table) => table.list(|table| Ok((table.u16()?, table.list(Reader::u16)?)))?,
            None => Vec::new(),
        };
        let mut allowance = Allowance::default();
        for method in &mut methods {
            let code = method
                .attribute("Code")
                .map(|mut code| Code::read(&mut code, &pool, &bootstraps, &mut allowance));
            let in_method = |damage| Damage(format!("in the method {}, {damage}", method.member.name));
            method.code = code.transpose().map_err(in_method)?.map(Arc::new);
        }
        let file = file.to_owned();
        Ok(ClassFile {
            file,
            major,
            minor,
            pool,
            access,
            name,
            superclass,
            interfaces,
            fields,
            methods,
            attributes,
            middle,
        })
    }

    /// The file with more constants and other methods.
    pub(crate) fn write(&self, count: u16, constants: &[u8], methods: &[Definition]) -> Vec<u8> {
        let mut out = Vec::new();
        out.put32(MAGIC);
        [self.minor, self.major, count].into_iter().for_each(|number| out.put16(number));
        [&self.pool.raw, constants, &self.middle].into_iter().for_each(|part| out.extend(part));
        out.put16(methods.len() as u16);
        for method in methods {
            [method.access.0, method.indices[0], method.indices[1]].into_iter().for_each(|it| out.put16(it));
            Attribute::write_all(&method.attributes, &mut out);
        }
        Attribute::write_all(&self.attributes, &mut out);
        out
    }

    pub fn attribute(&self, name: &str) -> Option<Reader<'_>> {
        Attribute::find(&self.attributes, name)
    }

    /// The least release of Java that loads it.
    pub fn release(&self) -> u16 {
        self.major.saturating_sub(RELEASE_OFFSET)
    }

    /// Such as `Heap.java`.
    pub fn source_file(&self) -> Option<&str> {
        self.pool.text(self.attribute("SourceFile")?.u16().ok()?).ok().map(|name| &**name)
    }

    pub fn method(&self, name: &str, descriptor: &str) -> Option<&Definition> {
        self.methods
            .iter()
            .find(|method| (&*method.member.name, &*method.member.descriptor) == (name, descriptor))
    }
}
