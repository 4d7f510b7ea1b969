//! Turns references to watched methods into lambdas. The JDK's own classes would call them without probes.

use super::emit::{Constants, Emitter, op};
use super::watch::Watchlist;
use crate::bytes::Put;
use crate::{
    Access, Attribute, ClassFile, Definition, Dynamic, Instruction, JavaType, Literal, Member, Reader,
    Signature,
};

/// The kinds of method handle.
const VIRTUAL: u8 = 5;
const STATIC: u8 = 6;
const INTERFACE: u8 = 9;
/// Where the instructions start in a `Code` attribute.
const CODE_START: usize = 8;

/// A bootstrap method's handle, and its constants. The second of those is the body of a lambda.
type Bootstrap = (u16, Vec<u16>);

struct Rewriter<'c> {
    class: &'c ClassFile,
    constants: Constants,
    bootstraps: Vec<Bootstrap>,
    lambdas: Vec<Definition>,
}

/// None if the class has no such reference. Each instruction keeps its index.
pub(super) fn with_lambdas(class: &ClassFile, watchlist: &Watchlist) -> Option<ClassFile> {
    let mut table = class.attribute("BootstrapMethods").filter(|_| !watchlist.calls.is_empty())?;
    let bootstraps = table.list(|table| Ok((table.u16()?, table.list(Reader::u16)?))).ok()?;
    let constants = Constants::after(class.pool.count());
    let mut rewriter = Rewriter { class, constants, bootstraps, lambdas: Vec::new() };
    let mut methods = class.methods.clone();
    for method in &mut methods {
        let Some(code) = &method.code else { continue };
        let bytes = &mut method.attributes.iter_mut().find(|it| &*it.name == "Code")?.bytes;
        for (index, instruction) in code.instructions.iter().enumerate() {
            if let Instruction::Dynamic(site) = instruction
                && site.bootstrap.key().0 == "java/lang/invoke/LambdaMetafactory"
                && &*site.bootstrap.name == "metafactory"
                && let Some(Literal::Handle(handle)) = site.constants.get(1)
                && watchlist.calls.contains(&handle.member.name)
            {
                let operand = bytes[CODE_START + code.offsets[index] + 1..].first_chunk_mut()?;
                let known = u16::from_be_bytes(*operand);
                *operand = rewriter.redirect(known, site, code.lines[index]).unwrap_or(known).to_be_bytes();
            }
        }
    }
    let Rewriter { constants, bootstraps, lambdas, .. } = rewriter;
    methods.extend((!lambdas.is_empty()).then_some(lambdas)?);
    let mut changed = class.clone();
    let table = &mut changed.attributes.iter_mut().find(|it| &*it.name == "BootstrapMethods")?.bytes;
    table.clear();
    table.put16(bootstraps.len().try_into().ok()?);
    for (handle, arguments) in bootstraps {
        [handle, arguments.len() as u16].into_iter().chain(arguments).for_each(|number| table.put16(number));
    }
    let bytes = changed.write(constants.count.try_into().ok()?, &constants.bytes, &methods);
    ClassFile::parse(&bytes, &class.file).ok()
}

impl Rewriter<'_> {
    /// Gives a call site like the one at an index of the pool, whose body is a new method that makes the call.
    fn redirect(&mut self, index: u16, site: &Dynamic, line: u32) -> Option<u16> {
        let (pool, constants) = (&self.class.pool, &mut self.constants);
        let (bootstrap, name_and_type) = pool.dynamic(index).ok()?;
        let (factory, mut arguments) = self.bootstraps.get(usize::from(bootstrap))?.clone();
        let (kind, target) = pool.handle(*arguments.get(1)?)?;
        let callee = pool.member(target).ok()?;
        let Signature { mut parameters, result } = Signature::parse(&callee.descriptor).ok()?;
        if kind != STATIC {
            // What a lambda captures must have just the type of its parameter.
            let receiver = site.signature.parameters.first().cloned();
            parameters.insert(0, receiver.unwrap_or_else(|| JavaType::class(&callee.class)));
        }
        let (mut out, mut slots) = (Emitter::new(constants), 0);
        for kind in parameters.iter().map(JavaType::kind) {
            out.load(kind, slots);
            slots += kind.slots();
        }
        match kind {
            VIRTUAL => out.op16(op::INVOKEVIRTUAL, target),
            STATIC => out.op16(op::INVOKESTATIC, target),
            INTERFACE => out.op16(op::INVOKEINTERFACE, target).op(slots.try_into().ok()?).op(0),
            _ => return None,
        };
        let code = out.op(result.as_ref().map_or(op::RETURN, |ty| op::IRETURN + ty.kind() as u8)).take();
        let descriptor = format!(
            "({}){}",
            String::from_iter(parameters.iter().map(JavaType::descriptor)),
            result.as_ref().map_or_else(|| "V".to_owned(), JavaType::descriptor)
        );
        let member =
            Member::new(&self.class.name, &format!("lambda$watched${}", self.lambdas.len()), &descriptor);
        let method = constants.method(&member, self.class.access.has(Access::INTERFACE));
        arguments[1] = constants.handle(STATIC, method);
        self.bootstraps.push((factory, arguments));
        self.lambdas.push(lambda(member, &code, slots as u16, line, constants));
        Some(constants.call_site((self.bootstraps.len() - 1).try_into().ok()?, name_and_type))
    }
}

fn lambda(member: Member, code: &[u8], slots: u16, line: u32, constants: &mut Constants) -> Definition {
    let mut attribute =
        |name: &str, bytes| Attribute { name: name.into(), bytes, name_index: constants.text(name) };
    let (mut bytes, no_handlers) = (Vec::new(), 0);
    [slots.max(2), slots].into_iter().for_each(|number| bytes.put16(number));
    bytes.put32(code.len() as u32);
    bytes.extend(code);
    bytes.put16(no_handlers);
    let lines = [1, 0, line as u16].into_iter().flat_map(u16::to_be_bytes).collect();
    Attribute::write_all(&[attribute("LineNumberTable", lines)], &mut bytes);
    Definition {
        access: Access(Access::PRIVATE | Access::STATIC | Access::SYNTHETIC),
        attributes: vec![attribute("Code", bytes)],
        code: None,
        indices: [constants.text(&member.name), constants.text(&member.descriptor)],
        member,
    }
}
