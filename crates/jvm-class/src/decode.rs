//! From opcodes to instructions, after chapter 6 of the JVM specification.

use crate::Instruction::{self, *};
use crate::{
    Damage, Dispatch, JavaType, Kind, Literal, Operator, Order, Pool, Primitive, Reader, Signature, Test,
};

/// Where the pool has a bootstrap method's handle, and its constants.
pub(crate) type Bootstrap = (u16, Vec<u16>);

const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
const ORDERS: [Order; 6] =
    [Order::Equal, Order::NotEqual, Order::Less, Order::AtLeast, Order::Greater, Order::AtMost];
const ELEMENTS: [Option<Primitive>; 8] = {
    use Primitive::*;
    [Some(Int), Some(Long), Some(Float), Some(Double), None, Some(Byte), Some(Char), Some(Short)]
};
/// What `i2l` and the conversions after it give.
const CONVERSIONS: [Primitive; 15] = {
    use Primitive::*;
    [Long, Float, Double, Int, Float, Double, Int, Long, Double, Int, Long, Float, Byte, Char, Short]
};
/// The operands of `newarray`, from 4 on.
const NEW_ELEMENTS: [Primitive; 8] = {
    use Primitive::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};

/// Reads one instruction. Its jumps still name offsets.
pub(crate) fn decode(
    code: &mut Reader<'_>,
    pool: &Pool,
    bootstraps: &[Bootstrap],
) -> Result<Instruction, Damage> {
    let start = code.position();
    let at = |distance: i32| start.wrapping_add_signed(distance as isize);
    let opcode = code.u8()?;
    let past = |first: u8| usize::from(opcode - first);
    Ok(match opcode {
        0 => Nop,
        1 => Push(Literal::Null),
        2..=8 => Push(Literal::Int(i32::from(opcode) - 3)),
        9 | 10 => Push(Literal::Long((opcode - 9).into())),
        11..=13 => Push(Literal::Float((opcode - 11).into())),
        14 | 15 => Push(Literal::Double((opcode - 14).into())),
        16 => Push(Literal::Int(code.i8()?.into())),
        17 => Push(Literal::Int(code.i16()?.into())),
        18 => Push(pool.literal(code.u8()?.into())?),
        19 | 20 => Push(pool.literal(code.u16()?)?),
        21..=25 => Load(KINDS[past(21)], code.u8()?.into()),
        26..=45 => Load(KINDS[past(26) / 4], past(26) as u16 % 4),
        46..=53 => ArrayLoad(ELEMENTS[past(46)]),
        54..=58 => Store(KINDS[past(54)], code.u8()?.into()),
        59..=78 => Store(KINDS[past(59) / 4], past(59) as u16 % 4),
        79..=86 => ArrayStore(ELEMENTS[past(79)]),
        87 | 88 => Shuffle(crate::Shuffle::Pop(opcode - 86)),
        89..=94 => {
            Shuffle(crate::Shuffle::Duplicate { count: 1 + (opcode - 89) / 3, under: (opcode - 89) % 3 })
        }
        95 => Shuffle(crate::Shuffle::Swap),
        96..=115 => {
            use Operator::*;
            Binary(KINDS[past(96) % 4], [Add, Sub, Mul, Div, Rem][past(96) / 4])
        }
        116..=119 => Negate(KINDS[past(116)]),
        120..=131 => {
            use Operator::*;
            Binary(KINDS[past(120) % 2], [Shl, Shr, UnsignedShr, And, Or, Xor][past(120) / 2])
        }
        132 => Increment(code.u8()?.into(), code.i8()?.into()),
        133..=147 => Convert(KINDS[past(133) / 3 % 4], CONVERSIONS[past(133)]),
        148 => Compare { kind: Kind::Long, unordered: 0 },
        149..=152 => Compare { kind: KINDS[2 + past(149) / 2], unordered: [-1, 1][past(149) % 2] },
        153..=158 => If(Test::Zero(ORDERS[past(153)]), at(code.i16()?.into())),
        159..=164 => If(Test::Ints(ORDERS[past(159)]), at(code.i16()?.into())),
        165 | 166 => If(Test::References(ORDERS[past(165)]), at(code.i16()?.into())),
        167 => Goto(at(code.i16()?.into())),
        168 => Subroutine(at(code.i16()?.into())),
        169 => Resume(code.u8()?.into()),
        170 | 171 => {
            code.take(3 - start % 4)?;
            let default = at(code.i32()?);
            let cases: Result<Vec<_>, Damage> = if opcode == 170 {
                (code.i32()?..=code.i32()?).map(|key| Ok((key, at(code.i32()?)))).collect()
            } else {
                (0..code.i32()?).map(|_| Ok((code.i32()?, at(code.i32()?)))).collect()
            };
            Switch(crate::Switch { cases: cases?, default })
        }
        172..=176 => Return(Some(KINDS[past(172)])),
        177 => Return(None),
        178..=181 => {
            let field = pool.member(code.u16()?)?;
            let (kind, is_static) = (JavaType::parse(&field.descriptor)?.kind(), opcode < 180);
            if past(178) & 1 == 0 { Get { field, kind, is_static } } else { Put { field, kind, is_static } }
        }
        182..=185 => {
            let method = pool.member(code.u16()?)?;
            code.take(if opcode == 185 { 2 } else { 0 })?;
            let dispatch = [Dispatch::Virtual, Dispatch::Special, Dispatch::Static][past(182) % 3];
            let signature = Signature::parse(&method.descriptor)?;
            Invoke(dispatch, method, signature)
        }
        186 => Dynamic(Box::new(dynamic((code.u32()? >> 16) as u16, pool, bootstraps)?)),
        187 => New(pool.class(code.u16()?)?.clone()),
        188 => {
            let element = NEW_ELEMENTS.get(usize::from(code.u8()?.wrapping_sub(4)));
            let element = element.ok_or_else(|| Damage::new("an array has an unknown type"))?;
            NewArray(JavaType::array(JavaType::Primitive(*element)), 1)
        }
        189 => NewArray(JavaType::array(named_type(pool.class(code.u16()?)?)?), 1),
        190 => ArrayLength,
        191 => Throw,
        192 => Cast(pool.class(code.u16()?)?.clone()),
        193 => InstanceOf(pool.class(code.u16()?)?.clone()),
        194 | 195 => Monitor,
        196 => match code.u8()? {
            widened @ 21..=25 => Load(KINDS[usize::from(widened - 21)], code.u16()?),
            widened @ 54..=58 => Store(KINDS[usize::from(widened - 54)], code.u16()?),
            132 => Increment(code.u16()?, code.i16()?),
            169 => Resume(code.u16()?),
            other => return Err(Damage(format!("the opcode {other} has no wide form"))),
        },
        197 => NewArray(named_type(pool.class(code.u16()?)?)?, code.u8()?),
        198 | 199 => If(Test::Null(ORDERS[past(198)]), at(code.i16()?.into())),
        200 => Goto(at(code.i32()?)),
        201 => Subroutine(at(code.i32()?)),
        _ => return Err(Damage(format!("the opcode {opcode} is unknown"))),
    })
}

fn named_type(name: &str) -> Result<JavaType, Damage> {
    if name.starts_with('[') { JavaType::parse(name) } else { Ok(JavaType::class(name)) }
}

fn dynamic(index: u16, pool: &Pool, bootstraps: &[Bootstrap]) -> Result<crate::Dynamic, Damage> {
    let (bootstrap, rest) = pool.dynamic(index)?;
    let missing = || Damage::new("a call site has no bootstrap method");
    let (handle, constants) = bootstraps.get(usize::from(bootstrap)).ok_or_else(missing)?;
    let Literal::Handle(handle) = pool.literal(*handle)? else { return Err(missing()) };
    let constants = constants.iter().map(|&constant| pool.literal(constant)).collect::<Result<_, _>>()?;
    let (name, descriptor) = pool.name_and_type(rest)?;
    let signature = Signature::parse(&descriptor)?;
    Ok(crate::Dynamic { bootstrap: handle.member, constants, name, descriptor, signature })
}
