//! Each test runs on every clang in `PATHCOMB_TEST_CLANGS`, or else on the one that is found.

mod compiling;
mod damage;
mod dependence;
mod linking;
mod lowering;
mod types;

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use pathcomb_c_code::{Body, Checks, Clang, Code, Error, Function, Instruction, Module, Unit};
use pathcomb_model::SiteId;
use tempfile::TempDir;

static CLANGS: LazyLock<Vec<Clang>> = LazyLock::new(|| match env::var_os("PATHCOMB_TEST_CLANGS") {
    Some(list) => env::split_paths(&list).map(|path| Clang::find(Some(&path)).unwrap()).collect(),
    None => vec![Clang::find(None).unwrap()],
});

/// The text as each clang compiles it.
fn compiled(text: &str) -> impl Iterator<Item = Code> {
    compiled_with(text, Checks::default())
}

fn compiled_with(text: &str, checks: Checks) -> impl Iterator<Item = Code> {
    CLANGS.iter().map(move |clang| clang.compile_text(text, checks).unwrap())
}

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Folder(folder)
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn unit(&self, name: &str, flags: &[&str]) -> Unit {
        Unit {
            source: name.into(),
            directory: self.path().into(),
            flags: flags.iter().map(Into::into).collect(),
        }
    }

    fn compile(&self, clang: &Clang, name: &str, flags: &[&str]) -> Result<Module, Error> {
        clang.compile(&self.unit(name, flags), Checks::default())
    }
}

fn function<'a>(code: &'a Code, name: &str) -> &'a Function {
    code.function(code.find(name).unwrap_or_else(|| panic!("there is no function {name}")))
}

fn body<'a>(code: &'a Code, name: &str) -> &'a Body {
    function(code, name).body.as_ref().unwrap()
}

fn line(code: &Code, site: SiteId) -> u32 {
    code.sites[site.0 as usize].line
}

/// The lines of the instructions of a function that pass a test.
fn lines(code: &Code, name: &str, test: impl Fn(&Instruction) -> bool) -> Vec<u32> {
    let body = body(code, name);
    let chosen = body.instructions.iter().zip(&body.sites).filter(|(instruction, _)| test(instruction));
    chosen.map(|(_, &site)| line(code, site)).collect()
}

fn unsupported(code: &Code) -> Vec<&str> {
    let bodies = code.functions.iter().flat_map(|function| &function.body);
    let text = |instruction: &Instruction| match *instruction {
        Instruction::Unsupported(text) => Some(&*code.texts[text as usize]),
        _ => None,
    };
    bodies.flat_map(|body| &body.instructions).filter_map(text).collect()
}

/// What the interpreter takes for granted.
fn assert_well_formed(code: &Code) {
    for body in code.functions.iter().flat_map(|function| &function.body) {
        let count = body.instructions.len();
        assert_eq!((body.sites.len(), body.is_dependent.len()), (count, count));
        for (index, instruction) in body.instructions.iter().enumerate() {
            let is_switch = matches!(instruction, Instruction::Switch(_));
            for next in body.successors(index) {
                assert!((next as usize) < count && (!is_switch || next as usize > index));
            }
            body.read_operands(index, |operand| {
                assert!(
                    operand.index()
                        < if operand.is_constant() { code.constants.len() } else { body.widths.len() }
                );
            });
            assert!(body.written_registers(index).end as usize <= body.widths.len());
        }
    }
}
