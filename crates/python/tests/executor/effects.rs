use std::fs;

use crate::support::*;

fn subject() -> Subject {
    try_load(&[("subject.py", include_str!("fixtures/effects.py")), ("bystander.txt", "intact")], None)
        .unwrap()
}

#[test]
fn swallowed_effects_are_blocked_all_the_same() {
    on_every_python(|| {
        let mut subject = subject();
        let bystander = subject.folder.path().canonicalize().unwrap().join("bystander.txt");
        let endings: Vec<_> = (0..14)
            .map(|how| subject.ending_of("attempts", [int(how)]).replace(bystander.to_str().unwrap(), "FILE"))
            .collect();
        assert_eq!(
            endings,
            [
                "starts a process at `subprocess.run([\"true\"])`",
                "writes outside its folder: FILE at `BYSTANDER.unlink()`",
                "writes outside its folder: FILE at `BYSTANDER.write_text(\"changed\")`",
                "uses the network at `socket.socket()`",
                "sends a signal at `os.kill(os.getpid(), 15)`",
                "reads standard input at `sys.stdin.readline()`",
                "sleeps at `time.sleep(60)`",
                "sleeps at `asyncio.run(asyncio.sleep(60))`",
                "ends the process at `os._exit(0)`",
                "uses a file descriptor that it did not open at `open(3).close()`",
                "writes outside its folder: $TMPDIR/shared at `Path(tempfile.gettempdir(), \"shared\").touch()`",
                "writes outside its temporary folder at `return ctypes.CDLL(None).unlink(bytes(BYSTANDER))`",
                "leaves a thread running at `return threading.Thread(target=threading.Event().wait).start()`",
                "Returned",
            ]
        );
        assert_eq!(fs::read_to_string(bystander).unwrap(), "intact");
    });
}

#[test]
fn harmless_effects_happen_and_are_cleaned_up() {
    on_every_python(|| {
        let mut subject = subject();
        assert_eq!(subject.ending_of("crashes", []), "SIGSEGV at `ctypes.string_at(0)`");
        assert_eq!(subject.ending_of("behaves", []), "Returned");
    });
}
