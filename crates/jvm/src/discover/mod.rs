//! From the classes of one source file to its targets, and to the ways of making their inputs.

mod catalogue;
mod class;
mod conventions;
mod digest;
mod doubts;
mod fields;
mod flow;
mod form;
mod generics;
mod height;
mod hints;
mod image;
mod instantiate;
mod invocation;
mod library;
mod literals;
mod lookup;
mod makers;
mod offer;
mod platform;
mod reach;
mod shapes;
mod statics;
mod subjects;
mod subtypes;
mod surroundings;
mod tables;
mod targets;
mod usage;
mod versions;

use std::collections::BTreeSet;
use std::sync::Arc;

use pathcomb_jvm_class::probe::Outline;
use pathcomb_jvm_class::{ClassFile, ClassPath, JavaType, Signature};
use pathcomb_jvm_script::Bindings;
use pathcomb_model::{FrontEndError, Program};

use self::catalogue::Catalogue;
pub use self::conventions::Conventions;
pub use self::doubts::Doubts;
pub(crate) use self::generics::{Generic, OBJECT, STRING, Scope, erasure, simple_name};
pub use self::hints::TypeHint;
pub use self::image::Image;
pub(crate) use self::library::{INPUT_CLASSES, Library, Memo, Method};
use self::makers::Makers;
pub(crate) use self::subjects::Watching;
use self::tables::Tables;
use crate::Setup;

/// The classes of one source file.
#[derive(Clone, Debug)]
pub struct Subject {
    /// The source file, as reports name it.
    pub file: String,
    pub class_path: Arc<ClassPath>,
    /// The top-level class first.
    pub classes: Vec<Arc<ClassFile>>,
    /// The name after `::`.
    pub selection: Option<String>,
}

#[derive(Debug)]
pub struct Discovery {
    pub program: Program,
    pub bindings: Bindings,
    pub outline: Outline,
    pub doubts: Doubts,
    pub(crate) watching: Arc<Watching>,
    /// Why some methods are left out that the user could make targets, each as a phrase that names a class.
    pub troubles: Vec<String>,
    /// The classes that the signatures of members name, and that cannot be loaded.
    pub absent: BTreeSet<String>,
}

/// Runs nothing.
pub fn discover(setup: &Setup, subject: &Subject) -> Result<Discovery, FrontEndError> {
    let Subject { file, class_path, classes, selection } = subject;
    let release = setup.environment.jdk.release;
    let library_of = |classes| Library::new(class_path.clone(), setup.image.clone(), release, classes);
    let (whole, mut troubles, mut classes) = (library_of(classes), Vec::new(), classes.clone());
    let trouble = |class: &ClassFile| {
        library::too_new(class, release).or_else(|| whole.trouble(&JavaType::class(&class.name)))
    };
    if let Some(trouble) = classes.first().and_then(|class| trouble(class)) {
        return Err(FrontEndError::Setup(format!("cannot load {file}: {trouble}")));
    }
    classes.retain(|class| trouble(class).map(|trouble| troubles.push(trouble)).is_none());
    let library = if troubles.is_empty() { whole } else { library_of(&classes) };

    let outline = Outline::new(classes.clone());
    let watching = Arc::new(Watching::new(&setup.rules, &library));
    let makers = Makers::new(&library, &setup.conventions, &watching.named);
    let mut catalogue = Catalogue::new(&makers);
    let source = crate::project::source_text(file.as_ref()).unwrap_or_default();
    let verdicts = catalogue.add_targets(&outline, selection.as_deref(), &source);
    if let Some(name) = selection.as_ref().filter(|_| !verdicts.has_match) {
        return Err(FrontEndError::Setup(format!("{file} has no class or method `{name}`")));
    }
    troubles.extend(verdicts.troubles);
    catalogue.add_predecessors();
    catalogue.fill();
    if let Some(refusal) = catalogue.wrong_hint.take() {
        return Err(FrontEndError::Setup(refusal));
    } else if setup.compares {
        catalogue.add_observers();
    }
    let Tables { program, bindings, mut doubts, string, .. } = catalogue.finish();
    doubts.note_internals(&library, &bindings, selection.is_some());
    let mut program = Program {
        file: file.clone(),
        traits: crate::traits(),
        sites: outline.sites.clone(),
        routines: outline.routines.clone(),
        literals: literals::literals(&library, string),
        subjects: watching.subjects.clone(),
        possible_subjects: watching.possible_subjects.clone(),
        ..program
    };
    if setup.compares {
        versions::prepare(&mut program, &bindings, &outline, &library);
    }
    let absent = absent(&library, &bindings);
    Ok(Discovery { program, bindings, outline, doubts, watching, troubles, absent })
}

fn absent(library: &Library, bindings: &Bindings) -> BTreeSet<String> {
    let used = bindings.callables.iter().map(|callable| &*callable.operation.member.class);
    let used: BTreeSet<&str> = used.chain(library.own.iter().map(|class| &*class.name)).collect();
    let mut absent = BTreeSet::new();
    for class in used.into_iter().flat_map(|name| library.lineage(name).to_vec()).filter(|it| !it.is_platform)
    {
        let fields = class.fields.iter().filter_map(|it| JavaType::parse(&it.member.descriptor).ok());
        let signatures = class.methods.iter().filter_map(|it| Signature::parse(&it.member.descriptor).ok());
        let types = signatures.flat_map(|it| it.parameters.into_iter().chain(it.result)).chain(fields);
        let troubled = types.filter(|ty| library.trouble(ty).is_some());
        absent.extend(troubled.filter_map(|ty| generics::innermost(&ty).class_name().map(String::from)));
    }
    absent
}
