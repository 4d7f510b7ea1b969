use std::fs;
use std::os::unix::fs::PermissionsExt;

use pathcomb_sandbox::{Policy, Scratch};

use crate::support::*;

#[test]
fn a_locked_and_deeply_nested_folder_is_removed_without_following_links() {
    let (scratch, outside) = (Scratch::new().unwrap(), Scratch::new().unwrap());
    fs::write(outside.path().join("file"), "intact").unwrap();
    fs::set_permissions(outside.path(), fs::Permissions::from_mode(0o750)).unwrap();
    let mut command = python(
        "
root = os.getcwd()
os.symlink(sys.argv[1], 'link')
os.makedirs('.removing-0/locked/inner'); os.chmod('.removing-0/locked', 0)
for _ in range(30):
    os.mkdir('d' * 100); os.chdir('d' * 100)
os.chdir(root); os.makedirs('e/' * 600); os.rename('d' * 100, 'e/' * 600 + 'deep')
os.chmod(root, 0o500)",
    );
    command.arg(outside.path());
    words(&confined().run(command, Policy::new(scratch.path()), PATIENCE, 1000).unwrap());
    let path = scratch.path().to_owned();
    drop(scratch);
    assert!(!path.exists());
    assert_eq!(fs::read_to_string(outside.path().join("file")).unwrap(), "intact");
    assert_eq!(fs::metadata(outside.path()).unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn clearing_keeps_the_folder() {
    let scratch = Scratch::new().unwrap();
    fs::create_dir_all(scratch.path().join("a/b")).unwrap();
    fs::write(scratch.path().join("a/b/file"), "x").unwrap();
    scratch.clear().unwrap();
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
}
