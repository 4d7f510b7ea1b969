use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use pathcomb_sandbox::{Effect, Limits, Sandbox, run_supervised};

use crate::support::*;

#[test]
fn processes_are_limited_even_for_root_and_unconfined() {
    let code = "for _ in range(6): attempt('os.fork() or time.sleep(1000)')";
    for sandbox in [confined(), Sandbox::unconfined()] {
        let output = run_limited(&sandbox, python(code), Limits { processes: Some(5), ..Limits::default() });
        assert_eq!(words(&output), ["ok", "ok", "ok", "ok", "EAGAIN", "EAGAIN"]);
        assert_eq!(output.effects, only(Effect::Limit));
    }
}

#[test]
fn finished_processes_do_not_count() {
    let code = "for _ in range(10): attempt('os.waitpid(os.fork() or os._exit(0), 0)')";
    let output = run_limited(&confined(), python(code), Limits { processes: Some(2), ..Limits::default() });
    assert_eq!(words(&output), ["ok"; 10]);
}

#[test]
fn threads_are_limited() {
    let code = "
try:
    for _ in range(20): threading.Thread(target=time.sleep, args=[1000], daemon=True).start()
except RuntimeError:
    print(threading.active_count())";
    let output = run_limited(&confined(), python(code), Limits { threads: Some(8), ..Limits::default() });
    assert_eq!(words(&output), ["8"]);
}

#[test]
fn address_space_is_limited_only_on_request() {
    let reserve = || python("attempt('import mmap; mmap.mmap(-1, 1 << 30, mmap.MAP_PRIVATE, 0)')");
    for (address_space, expected) in [(Some(512 << 20), "ENOMEM"), (None, "ok")] {
        let output = run_limited(&confined(), reserve(), Limits { address_space, ..Limits::default() });
        assert_eq!(words(&output), [expected]);
    }
}

#[test]
fn files_are_capped_and_cores_are_off() {
    let code = "
file = os.open('big', os.O_WRONLY | os.O_CREAT)
print(os.write(file, bytes(5000)))
attempt('os.write(file, bytes(1))')
print(*resource.getrlimit(resource.RLIMIT_CORE))";
    let output =
        run_limited(&confined(), python(code), Limits { file_size: Some(1000), ..Limits::default() });
    assert_eq!(words(&output), ["1000", "EFBIG", "0", "0"]);
}

#[test]
fn output_is_capped_without_blocking_the_child() {
    let script = "head -c 1000000 /dev/zero; echo done >&2; exit 7";
    let output = run_supervised(shell(script), PATIENCE, 100).unwrap();
    assert_eq!((output.stdout.bytes.len(), output.stdout.truncated), (100, true));
    assert_eq!((&*output.stderr.text(), output.stderr.truncated), ("done\n", false));
    assert_eq!((output.status.code(), output.timed_out), (Some(7), false));
}

#[test]
fn silent_and_talkative_children_both_time_out() {
    for script in ["sleep 1000", "yes"] {
        let output = run_supervised(shell(script), Duration::from_millis(50), 100).unwrap();
        assert_eq!((output.timed_out, output.status.signal()), (true, Some(libc::SIGKILL)), "{script}");
    }
}
