//! What the attributes of a class file say beyond its bytecode.

use std::ops::Deref;
use std::sync::Arc;

use pathcomb_jvm_class::{Access, ClassFile, Damage, Definition, JavaType, Reader, Signature};

use super::generics::{self, ClassSignature, Generic, MethodSignature};

/// The target of a type annotation on a method's parameter.
const ON_PARAMETER: u8 = 0x16;

#[derive(Debug)]
pub struct Class {
    file: Arc<ClassFile>,
    /// Whether it is the JDK's.
    pub is_platform: bool,
    pub signature: ClassSignature,
    /// As the source declares them: a nested class's file has others.
    pub modifiers: Access,
    /// The class of which it is a member.
    pub outer: Option<Arc<str>>,
    /// Whether it is declared inside a method or an expression.
    pub is_local: bool,
    /// Its member classes.
    pub members: Vec<Arc<str>>,
}

impl Deref for Class {
    type Target = ClassFile;

    fn deref(&self) -> &ClassFile {
        &self.file
    }
}

impl Class {
    /// A damaged attribute counts as absent, as it does for the JVM.
    pub fn new(file: Arc<ClassFile>, is_platform: bool) -> Class {
        let erased = || {
            let supertypes = file.superclass.iter().chain(&file.interfaces);
            let supertypes = supertypes.map(|name| Generic::Class(name.clone(), Vec::new())).collect();
            ClassSignature { variables: Vec::new(), supertypes }
        };
        let signature = text_of(&file, file.attribute("Signature")).and_then(ClassSignature::parse);
        let signature = signature.unwrap_or_else(erased);
        let class_at = |index| file.pool.class(index).ok().cloned();
        let row = |table: &mut Reader<'_>| {
            Ok((class_at(table.u16()?), class_at(table.u16()?), table.u16()?, Access(table.u16()?)))
        };
        let rows = file.attribute("InnerClasses").and_then(|mut it| it.list(row).ok()).unwrap_or_default();
        let own = rows.iter().find(|row| row.0.as_ref() == Some(&file.name));
        // A member's name is longer than its outer class's, so walks outwards come to an end.
        let outer = own.and_then(|row| row.1.clone()).filter(|outer| outer.len() < file.name.len());
        let members = rows.iter().filter(|row| row.1.as_ref() == Some(&file.name));
        Class {
            is_platform,
            signature,
            modifiers: own.map_or(file.access, |row| row.3),
            is_local: own.is_some_and(|row| outer.is_none() || row.2 == 0),
            outer,
            members: members.filter_map(|row| row.0.clone()).collect(),
            file: file.clone(),
        }
    }

    pub fn is_interface(&self) -> bool {
        self.access.has(Access::INTERFACE)
    }

    pub fn is_abstract(&self) -> bool {
        self.access.has(Access::INTERFACE | Access::ABSTRACT)
    }

    pub fn is_enum(&self) -> bool {
        self.superclass.as_deref() == Some("java/lang/Enum")
    }

    /// Whether its constructors take an instance of the outer class first.
    pub fn is_inner(&self) -> bool {
        self.outer.is_some() && !self.modifiers.has(Access::STATIC)
    }

    /// The direct subtypes of a sealed class.
    pub fn permitted(&self) -> Option<Vec<Arc<str>>> {
        self.attribute("PermittedSubclasses")?.list(|list| self.pool.class(list.u16()?).cloned()).ok()
    }

    /// With as many parameters as the descriptor: the attribute leaves out those that the compiler adds.
    pub fn signature_of(&self, method: &Definition) -> Option<MethodSignature> {
        let erased = MethodSignature::parse(&method.member.descriptor)?;
        let generic = text_of(self, method.attribute("Signature")).and_then(MethodSignature::parse);
        let Some(mut generic) = generic.filter(|it| it.parameters.len() <= erased.parameters.len()) else {
            return Some(erased);
        };
        let added = erased.parameters.len() - generic.parameters.len();
        generic.parameters.splice(0..0, erased.parameters.into_iter().take(added));
        Some(generic)
    }

    pub fn type_of(&self, field: &Definition) -> Option<Generic> {
        let generic = text_of(self, field.attribute("Signature")).and_then(generics::parse_field);
        generic.or_else(|| generics::parse_field(&field.member.descriptor))
    }

    /// Where the compiler kept none, each is named after its type.
    pub fn parameter_names(&self, method: &Definition) -> Vec<String> {
        let types = Signature::parse(&method.member.descriptor).map(|it| it.parameters).unwrap_or_default();
        let mut names = Vec::<String>::new();
        for (index, (ty, kept)) in types.iter().zip(self.kept_names(method)).enumerate() {
            let name = kept.unwrap_or_else(|| name_after(ty));
            names.push(if names.contains(&name) { format!("{name}{}", index + 1) } else { name });
        }
        names
    }

    /// The names of the parameters, as far as the compiler has kept them.
    pub fn kept_names(&self, method: &Definition) -> Vec<Option<String>> {
        let types = Signature::parse(&method.member.descriptor).map(|it| it.parameters).unwrap_or_default();
        let listed = method.attribute("MethodParameters").and_then(|mut table| {
            let rows = (0..table.u8().ok()?).map(|_| table.u32().ok().map(|row| (row >> 16) as u16));
            rows.collect::<Option<Vec<u16>>>().filter(|rows| rows.len() == types.len())
        });
        let row = |it: &mut Reader<'_>| Ok([it.u16()?, it.u16()?, it.u16()?, it.u16()?, it.u16()?]);
        let table = method.code.as_ref().and_then(|code| code.attribute("LocalVariableTable"));
        let locals = table.and_then(|mut table| table.list(row).ok()).unwrap_or_default();
        let (mut names, mut slot) = (Vec::new(), usize::from(!method.is_static()));
        for (index, ty) in types.iter().enumerate() {
            let local = locals.iter().find(|row| row[0] == 0 && usize::from(row[4]) == slot);
            let kept = listed.as_ref().map(|rows| rows[index]).or(local.map(|row| row[2]));
            let kept = kept.and_then(|at| self.pool.text(at).ok()).filter(|name| !name.contains('$'));
            names.push(kept.map(|name| name.to_string()));
            slot += ty.kind().slots();
        }
        names
    }

    /// Whether an annotation says that the parameter, counted from the last, may be null.
    pub fn is_nullable(&self, method: &Definition, from_end: usize) -> bool {
        let is_nullable = |reader: &mut Reader<'_>| {
            let name = self.pool.text(skip_annotation(reader, 0)?)?;
            Ok(name.ends_with("Nullable;") || name.ends_with("CheckForNull;"))
        };
        let on_parameters = |mut table: Reader<'_>| -> Result<bool, Damage> {
            let all: Result<Vec<_>, _> = (0..table.u8()?).map(|_| table.list(is_nullable)).collect();
            Ok(all?.iter().rev().nth(from_end).is_some_and(|marks| marks.contains(&true)))
        };
        let count = Signature::parse(&method.member.descriptor).map_or(0, |it| it.parameters.len());
        let count = count.saturating_sub(usize::from(method.member.is_constructor() && self.is_inner()));
        let on_type = |table: &mut Reader<'_>| {
            let target = table.u8()?;
            let place = table.take(match target {
                0x14 | 0x15 => 0,
                0x01 | ON_PARAMETER => 1,
                _ => 2,
            })?;
            let steps = usize::from(table.u8()?);
            table.take(2 * steps)?;
            let is_here =
                target == ON_PARAMETER && steps == 0 && usize::from(place[0]) + from_end + 1 == count;
            Ok(is_nullable(table)? && is_here)
        };
        ["Visible", "Invisible"].into_iter().any(|kind| {
            let table = |place: &str| method.attribute(&format!("Runtime{kind}{place}Annotations"));
            table("Parameter").is_some_and(|table| on_parameters(table) == Ok(true))
                || table("Type").is_some_and(|mut it| it.list(on_type).is_ok_and(|all| all.contains(&true)))
        })
    }
}

pub fn package_of(class: &str) -> &str {
    class.rsplit_once('/').map_or("", |(package, _)| package)
}

fn text_of<'f>(file: &'f ClassFile, attribute: Option<Reader<'_>>) -> Option<&'f str> {
    file.pool.text(attribute?.u16().ok()?).ok().map(|text| &**text)
}

fn name_after(ty: &JavaType) -> String {
    match ty {
        JavaType::Array(_) => "values".to_owned(),
        JavaType::Class(name, _) if ty.unboxed().is_none() && &**name != "java/lang/Class" => {
            let mut letters = name.rsplit(['/', '$']).next().unwrap_or(name).chars();
            letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
        }
        _ => "value".to_owned(),
    }
}

/// Gives the index of its type's descriptor.
fn skip_annotation(reader: &mut Reader<'_>, depth: u32) -> Result<u16, Damage> {
    let ty = reader.u16()?;
    reader.list(|pair| pair.u16().and_then(|_| skip_element(pair, depth)))?;
    Ok(ty)
}

fn skip_element(reader: &mut Reader<'_>, depth: u32) -> Result<(), Damage> {
    match reader.u8()? {
        _ if depth > 32 => Err(Damage::new("annotations are nested too deeply")),
        b'e' => reader.take(4).map(drop),
        b'@' => skip_annotation(reader, depth + 1).map(drop),
        b'[' => reader.list(|items| skip_element(items, depth + 1)).map(drop),
        _ => reader.take(2).map(drop),
    }
}
