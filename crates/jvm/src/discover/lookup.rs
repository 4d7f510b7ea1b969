//! Finds the classes that a rule or a configuration names as source code would.

use std::collections::BTreeSet;
use std::rc::Rc;

use pathcomb_jvm_class::{JavaType, Primitive};

use super::class::Class;
use super::library::Library;

/// Their classes need no package, though the file may not use them.
const USUAL_PACKAGES: [&str; 5] = ["java/lang", "java/util", "java/io", "java/math", "java/time"];
const MAX_NESTING: usize = 8;

/// With dots, also before the name of a nested class.
pub fn dotted(class: &str) -> String {
    class.replace(['/', '$'], ".")
}

/// Whether a name with dots is the last parts of another.
pub fn ends_in(whole: &str, end: &str) -> bool {
    whole.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('.'))
}

impl Library {
    /// The file's own, those that it uses with their supertypes, and then the rest of the project's.
    pub fn known_classes(&self) -> Vec<String> {
        let own = self.own.iter().map(|class| class.name.to_string());
        let members = self.own.iter().flat_map(|class| class.fields.iter().chain(&class.methods));
        let parts = members.flat_map(|it| it.member.descriptor.split(';'));
        let declared = parts.filter_map(|part| Some(part.split_once('L')?.1));
        let used: BTreeSet<&str> = self.mentioned.iter().map(|name| &**name).chain(declared).collect();
        let lineages = used.into_iter().flat_map(|name| self.lineage(name).to_vec());
        let home = self.own.first().and_then(|own| self.class_path.origin(&own.name));
        let origins = (0..self.class_path.paths().count())
            .filter(|&at| Some(at) == home || self.class_path.is_folder(at));
        let project = origins.flat_map(|origin| self.class_path.classes(origin));
        let mut seen = BTreeSet::new();
        let all = own.chain(lineages.map(|class| class.name.to_string())).chain(project);
        all.filter(|name| seen.insert(name.clone())).collect()
    }

    /// Those whose full name ends in this one, the nearest first.
    pub fn classes_named(&self, name: &str) -> Vec<Rc<Class>> {
        let name = dotted(name);
        if !name
            .split('.')
            .all(|part| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || it == '_'))
        {
            return Vec::new();
        }
        let mut names = self.known_classes();
        names.retain(|class| ends_in(&dotted(class), &name));
        let splits = name.match_indices('.').map(|(at, _)| (name[..at].replace('.', "/"), &name[at + 1..]));
        names.extend(splits.map(|(package, rest)| format!("{package}/{}", rest.replace('.', "$"))));
        let mut found: Vec<Rc<Class>> = Vec::new();
        for class in names.iter().filter_map(|name| self.class(name)) {
            found.extend(found.iter().all(|known| known.name != class.name).then_some(class));
        }
        let usual = |package| self.class(&format!("{package}/{}", name.replace('.', "$")));
        if found.is_empty() { USUAL_PACKAGES.into_iter().filter_map(usual).collect() } else { found }
    }

    /// Such as `Map<String, int[]>`. The error is the part that names no class.
    pub fn type_named<'t>(&self, text: &'t str) -> Result<JavaType, &'t str> {
        let text = text.trim();
        if text.matches(['<', '[']).count() > MAX_NESTING {
            return Err(text);
        } else if let Some(component) = text.strip_suffix("[]") {
            return self.type_named(component).map(JavaType::array);
        } else if let Some(primitive) = Primitive::ALL.into_iter().find(|it| it.keyword() == text) {
            return Ok(JavaType::Primitive(primitive));
        }
        let (name, arguments) =
            text.strip_suffix('>').and_then(|it| it.split_once('<')).unwrap_or((text, ""));
        let mut depth = 0;
        let is_between = |unit: char| {
            depth += i32::from(unit == '<') - i32::from(unit == '>');
            unit == ',' && depth == 0
        };
        let arguments = arguments.split_terminator(is_between).map(|it| self.type_named(it).map(boxed));
        let class = self.classes_named(name.trim()).first().ok_or(name)?.name.clone();
        Ok(JavaType::Class(class, arguments.collect::<Result<_, _>>()?))
    }
}

pub fn boxed(ty: JavaType) -> JavaType {
    match ty {
        JavaType::Primitive(primitive) => JavaType::class(primitive.box_class()),
        _ => ty,
    }
}
