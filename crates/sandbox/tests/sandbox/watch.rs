use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::{env, fs, io, thread};

use pathcomb_sandbox::{Effect, Limits, Sandbox, Scratch, spawn_supervised, take_effects, watch_effects};

use crate::support::*;

/// Runs the test `name` again inside `sandbox`, with a file and a process of ours to aim at.
fn passes_inside(sandbox: &Sandbox, name: &str) {
    let outside = Scratch::new().unwrap();
    let mut bystander = spawn_supervised(shell("exec sleep 1000")).unwrap();
    let mut command = replica(name);
    command.env("OUTSIDE", outside.path().join("file")).env("BYSTANDER", bystander.id().to_string());
    let output = run_limited(sandbox, command, Limits { file_size: Some(1000), ..Limits::default() });
    assert!(words(&output).join(" ").contains("1 passed"));
    assert_eq!(bystander.try_wait().unwrap(), None);
}

#[track_caller]
fn assert_refused(result: i32, effect: Effect) {
    assert_eq!((result, io::Error::last_os_error().raw_os_error()), (-1, Some(libc::EPERM)));
    assert_eq!(take_effects(), only(effect));
}

#[test]
fn native_calls_are_refused_and_detected() {
    if !is_replica() {
        for sandbox in [confined(), unmonitored(), Sandbox::unconfined()] {
            passes_inside(&sandbox, "watch::native_calls_are_refused_and_detected");
        }
        return;
    }
    let bystander = env::var("BYSTANDER").unwrap().parse().unwrap();
    watch_effects().unwrap();
    // SAFETY: each call is given valid arguments.
    unsafe {
        assert_refused(libc::fork(), Effect::Spawn);
        let arguments = [c"false".as_ptr(), std::ptr::null()];
        assert_refused(libc::execv(c"/bin/false".as_ptr(), arguments.as_ptr()), Effect::Spawn);
        assert_refused(libc::kill(bystander, libc::SIGKILL), Effect::Signal);
        assert_refused(libc::socket(libc::AF_INET, libc::SOCK_STREAM, 0), Effect::Network);
        assert_eq!(thread::spawn(|| libc::fork()).join().unwrap(), -1);
    }
    assert_eq!(take_effects(), only(Effect::Spawn), "attempts by other threads count");

    assert!(fs::write("big", [0; 2000]).is_err());
    assert_eq!(take_effects(), only(Effect::Limit));

    assert_eq!(thread::spawn(|| 7).join().unwrap(), 7);
    fs::write("small", "x").unwrap();
    // SAFETY: the signal is ignored by default.
    assert_eq!(unsafe { libc::raise(libc::SIGWINCH) }, 0);
    assert!(take_effects().is_empty());
}

#[test]
fn writes_and_spawns_with_blocked_signals_are_detected() {
    if !is_replica() {
        return passes_inside(&confined(), "watch::writes_and_spawns_with_blocked_signals_are_detected");
    }
    watch_effects().unwrap();
    assert!(fs::write(env::var("OUTSIDE").unwrap(), "x").is_err());
    assert_eq!(take_effects(), only(Effect::Write));
    assert!(Command::new("/bin/true").status().is_err());
    assert_eq!(take_effects(), only(Effect::Spawn));
}

#[test]
fn a_watched_runner_leaves_its_parent_free_to_fork_again() {
    if !is_replica() {
        return passes_inside(&confined(), "watch::a_watched_runner_leaves_its_parent_free_to_fork_again");
    }
    for _ in 0..3 {
        let mut status = 0;
        // SAFETY: with a monitor, the forked process neither allocates nor locks.
        unsafe {
            let runner = libc::fork();
            if runner == 0 {
                let refused = watch_effects().is_ok() && libc::kill(libc::getppid(), libc::SIGKILL) == -1;
                libc::_exit(i32::from(!(refused && take_effects().contains(Effect::Signal))));
            }
            assert_eq!(libc::waitpid(runner, &mut status, 0), runner);
        }
        assert_eq!(std::process::ExitStatus::from_raw(status).code(), Some(0));
        assert!(take_effects().is_empty());
    }
}
