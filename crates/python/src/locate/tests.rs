use tempfile::TempDir;

use super::*;

struct Tree(TempDir);

impl Tree {
    fn new(files: &[(&str, &str)]) -> Tree {
        let tree = Tree(TempDir::new().unwrap());
        for (name, text) in files {
            let path = tree.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        tree
    }

    /// The module's name and roots, seen from the folder `here`.
    fn locate(&self, file: &str, here: &str, search_path: &[&str]) -> Result<String, String> {
        let top = self.0.path().canonicalize().unwrap();
        let surroundings = Surroundings {
            working_directory: top.join(here),
            search_path: search_path.iter().map(|entry| top.join(entry)).collect(),
        };
        let module = Module::of_file_in(&top.join(file), &surroundings).map_err(|error| error.to_string())?;
        let roots: Vec<_> = module.roots.iter().map(|root| root.strip_prefix(&top).unwrap()).collect();
        Ok(format!("{} {roots:?}", module.name))
    }
}

#[test]
fn namespace_packages_are_named_from_one_root() {
    let tree = Tree::new(&[
        ("p/kinds/hashing/double.py", "from .table import Table"),
        ("p/kinds/queue/ring.py", "from queue import Queue"),
        ("p/kinds/linked/__init__.py", ""),
        ("p/kinds/linked/single.py", ""),
        ("elsewhere/x.py", ""),
    ]);
    for (here, search_path) in [("p", &[][..]), ("elsewhere", &["p"])] {
        for name in ["kinds.hashing.double", "kinds.queue.ring", "kinds.linked.single"] {
            let file = format!("p/{}.py", name.replace('.', "/"));
            assert_eq!(tree.locate(&file, here, search_path).unwrap(), format!("{name} [\"p\"]"));
        }
    }
    assert_eq!(
        tree.locate("p/kinds/hashing/double.py", "p/kinds/hashing", &[]).unwrap(),
        r#"hashing.double ["p/kinds"]"#
    );
    assert_eq!(tree.locate("p/kinds/linked/__init__.py", "p", &[]).unwrap(), r#"kinds.linked ["p"]"#);
}

#[test]
fn layouts_are_recognised() {
    let tree = Tree::new(&[
        ("p/pyproject.toml", ""),
        ("p/src/shop/__init__.py", ""),
        ("p/src/shop/cart.py", ""),
        ("p/libs/bank/__init__.py", "from bank.money import Money"),
        ("p/libs/bank/money.py", ""),
        ("p/env/site-packages/space/inner/mod.py", ""),
        ("p/scripts/run.py", "import os, helper"),
        ("p/scripts/helper.py", "\"\"\"\nfrom ... import nothing\n\"\"\""),
        ("p/my-tools/lone.py", ""),
        ("elsewhere/x.py", ""),
    ]);
    let locate = |file, here| tree.locate(file, here, &[]).unwrap();
    assert_eq!(locate("p/src/shop/cart.py", "p"), r#"shop.cart ["p/src"]"#);
    assert_eq!(locate("p/src/shop/cart.py", "p/src/shop"), r#"shop.cart ["p/src"]"#);
    assert_eq!(locate("p/libs/bank/money.py", "p"), r#"bank.money ["p/libs"]"#);
    assert_eq!(
        locate("p/env/site-packages/space/inner/mod.py", "p"),
        r#"space.inner.mod ["p/env/site-packages"]"#
    );
    assert_eq!(locate("p/scripts/run.py", "p"), r#"run ["p/scripts"]"#);
    assert_eq!(locate("p/scripts/helper.py", "elsewhere"), r#"helper ["p/scripts"]"#);
    assert_eq!(locate("p/my-tools/lone.py", "p"), r#"lone ["p/my-tools"]"#);
}

#[test]
fn awkward_names_work_or_are_explained() {
    let tree =
        Tree::new(&[("p/queue.py", ""), ("a-b/queue.py", ""), ("p/my-script.py", ""), ("p/notes.txt", "")]);
    assert_eq!(tree.locate("p/queue.py", "p", &[]).unwrap(), r#"p.queue [""]"#);
    let error = |file| tree.locate(file, "p", &[]).unwrap_err();
    assert!(error("a-b/queue.py").contains("the standard library has a module `queue`"));
    assert!(error("p/my-script.py").contains("`my-script` is not a valid module name"));
    assert!(error("p/notes.txt").contains("is not a `.py` file"));
    assert!(error("p/gone.py").contains("cannot be read"));
}

#[test]
fn a_folder_gives_its_own_code_only() {
    let kept = ["a.py", "pkg/build/__init__.py", "pkg/prime_test.py"];
    let left = [
        "setup.py",
        "conftest.py",
        "test_a.py",
        "pkg/__main__.py",
        "tests/b.py",
        ".tox/c.py",
        "build/d.py",
        "env/pyvenv.cfg",
        "env/e.py",
    ];
    let mut files: Vec<_> = kept.iter().chain(&left).map(|name| (*name, "def f(): pass")).collect();
    files.extend([
        ("table-1.py", "default = 1"),
        ("pkg/__init__.py", "\n"),
        ("a_test.py", "def test_a(): pass"),
    ]);
    let tree = Tree::new(&files);
    assert_eq!(files_in(tree.0.path()).unwrap(), kept.map(|name| tree.0.path().join(name)));
}
