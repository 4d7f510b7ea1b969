//! One compiled unit.

use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::ir::{self, Linkage, Places};
use crate::names::{is_compilers, plain_name};
use crate::{Error, Unit};

#[derive(Debug)]
pub struct Module {
    pub(crate) ir: ir::File,
    /// The user's files. The first is the source.
    pub(crate) files: Vec<PathBuf>,
    /// For each file node of the debug information, its index unless it is the system's.
    pub(crate) file_indices: FxHashMap<u32, Option<u32>>,
    pub(crate) headers: Vec<PathBuf>,
    defined: Vec<String>,
    needed: Vec<String>,
}

impl Module {
    /// Reads textual IR. The headers are the user's, as absolute paths.
    pub fn read(text: &str, unit: &Unit, headers: &[PathBuf]) -> Result<Module, Error> {
        let mut places = Places::new(absolute(&unit.directory, &unit.source), &unit.directory, headers);
        let ir = ir::parse(text, &mut places).map_err(|failure| match failure {
            ir::Failure::Refused(reason) => Error::Refused { file: unit.source.clone(), reason },
            ir::Failure::Unreadable(reason) => Error::Unreadable { file: unit.source.clone(), reason },
        })?;
        let (mut defined, mut needed) = (Vec::new(), Vec::new());
        for symbol in ir.symbols.iter().filter(|symbol| !is_compilers(&symbol.name)) {
            match symbol.linkage {
                Linkage::Optional | Linkage::Declared | Linkage::Inline => {
                    needed.push(plain_name(&symbol.name).to_owned())
                }
                Linkage::Weak | Linkage::Common | Linkage::Strong => defined.push(symbol.name.clone()),
                Linkage::Static | Linkage::Private => {}
            }
        }
        Ok(Module {
            ir,
            files: places.files,
            file_indices: places.indices,
            headers: headers.to_vec(),
            defined,
            needed,
        })
    }

    /// As an absolute path.
    pub fn source(&self) -> &Path {
        &self.files[0]
    }

    /// The functions and globals that it offers to other units.
    pub fn defined(&self) -> &[String] {
        &self.defined
    }

    /// The functions that it defines or calls, static ones too.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        let functions = self.ir.symbols.iter().filter(|symbol| matches!(symbol.item, ir::Item::Function(_)));
        functions.filter(|symbol| !is_compilers(&symbol.name)).map(|symbol| plain_name(&symbol.name))
    }

    /// The functions and globals that it uses and does not define.
    pub fn needed(&self) -> &[String] {
        &self.needed
    }
}

/// One spelling for each file, which keeps the user's symbolic links where it can.
pub(crate) fn absolute(directory: &Path, path: &Path) -> PathBuf {
    let joined = directory.join(path);
    let joined = std::path::absolute(&joined).unwrap_or(joined);
    let mut plain = PathBuf::new();
    for component in joined.components() {
        if component != Component::ParentDir {
            plain.push(component);
            continue;
        }
        if plain.is_symlink() {
            plain = plain.canonicalize().unwrap_or(plain);
        }
        plain.pop();
    }
    plain
}
