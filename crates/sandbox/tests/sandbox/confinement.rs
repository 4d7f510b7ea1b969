use std::fs;
use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::process::Command;

use pathcomb_sandbox::{Effect, Effects, Sandbox, Scratch, Support, spawn_supervised};

use crate::support::*;

#[test]
fn files_outside_cannot_be_changed_and_each_attempt_is_reported() {
    let outside = Scratch::new().unwrap();
    let file = outside.path().join("file");
    fs::write(&file, "intact").unwrap();
    let before = fs::metadata(&file).unwrap();
    for code in [
        "open(target, 'w')",
        "open(target, 'a')",
        "open(target + '.new', 'x')",
        "os.open(target, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(target, 0)",
        "os.remove(target)",
        "os.rename(target, 'mine')",
        "os.link(target, 'mine')",
        "os.mkdir(target + '.new')",
        "os.symlink('x', target + '.new')",
        "os.chmod(target, 0o777)",
        "os.chmod(os.open(target, os.O_RDONLY), 0o777)",
        "os.chmod('/proc/self/fd/%d' % os.open(target, os.O_RDONLY), 0o777)",
        "os.chmod('file', 0o777, dir_fd=os.open(os.path.dirname(target), os.O_RDONLY))",
        "os.chmod(os.path.relpath(target), 0o777)",
        "os.chown(target, os.getuid(), os.getgid())",
        "os.utime(target, (0, 0))",
        "os.setxattr(target, 'user.note', b'x')",
        "os.symlink(target, 'link'); os.chmod('link', 0o777)",
        "os.symlink(target, 'link'); open('link', 'w')",
    ] {
        let (result, effects) = attempt(&confined(), &file, code);
        assert!(["EACCES", "EPERM", "EXDEV"].contains(&&*result), "{code}: {result}");
        assert_eq!(effects, only(Effect::Write), "{code}");
        assert_ne!(attempt(&unmonitored(), &file, code).0, "ok", "{code}");
    }
    let after = fs::metadata(&file).unwrap();
    assert_eq!((after.ctime(), after.ctime_nsec()), (before.ctime(), before.ctime_nsec()));
    assert_eq!(fs::read_to_string(&file).unwrap(), "intact");
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 1);
}

#[test]
fn ordinary_work_is_neither_refused_nor_reported() {
    let outside = Scratch::new().unwrap();
    let file = outside.path().join("file");
    fs::write(&file, "text").unwrap();
    let code = "
import asyncio, pathlib, shutil, subprocess, tempfile
assert open(target).read() == 'text'
os.makedirs(os.path.dirname(target), exist_ok=True)
os.makedirs('a/b'); shutil.copy2(target, 'a/b/copy'); os.rename('a/b/copy', 'a/moved')
pathlib.Path('a/moved').touch(); os.chmod('a/moved', 0o400); os.utime('a', (0, 0))
os.symlink(target, 'link'); os.utime('link', (0, 0), follow_symlinks=False); os.remove('link')
shutil.rmtree('a')
tempfile.TemporaryFile().write(b'x'); tempfile.TemporaryDirectory().cleanup()
open(os.devnull, 'w').write('x'); open('/dev/stderr', 'w').write('x')
asyncio.run(asyncio.sleep(0))
thread = threading.Thread(target=len, args=['']); thread.start(); thread.join()
helper = subprocess.Popen(['sleep', '1000']); helper.kill(); helper.wait()
resource.prlimit(os.getpid(), resource.RLIMIT_NOFILE)
";
    assert_eq!(attempt(&confined(), &file, code), ("ok".into(), Effects::default()));
}

#[test]
fn a_shell_that_swallows_the_refusal_is_still_reported() {
    let outside = Scratch::new().unwrap();
    let file = outside.path().join("file");
    let result = attempt(&confined(), &file, "os.system(f'echo changed > {target}')");
    assert_eq!(result, ("ok".into(), only(Effect::Write)));
    assert!(!file.exists());
}

#[test]
fn no_listener_can_be_reached() {
    let outside = Scratch::new().unwrap();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let stream = UnixListener::bind(outside.path().join("stream")).unwrap();
    let datagram = UnixDatagram::bind(outside.path().join("datagram")).unwrap();
    let (tcp_port, udp_port) = (tcp.local_addr().unwrap().port(), udp.local_addr().unwrap().port());
    for code in [
        &format!("socket.socket().connect(('127.0.0.1', {tcp_port}))"),
        &format!("socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp_port}))"),
        "socket.socket(socket.AF_UNIX).connect(target + '/stream')",
        "socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK).connect(target + '/stream')",
        "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', target + '/datagram')",
        "socket.socketpair()[0].bind('mine')",
    ] {
        assert_eq!(
            attempt(&confined(), outside.path(), code),
            ("EPERM".into(), only(Effect::Network)),
            "{code}"
        );
        assert_eq!(attempt(&unmonitored(), outside.path(), code).0, "EPERM", "{code}");
    }
    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    stream.set_nonblocking(true).unwrap();
    datagram.set_nonblocking(true).unwrap();
    for nothing in
        [tcp.accept().err(), udp.recv(&mut [0]).err(), stream.accept().err(), datagram.recv(&mut [0]).err()]
    {
        assert_eq!(nothing.map(|error| error.kind()), Some(ErrorKind::WouldBlock));
    }
}

#[test]
fn io_uring_is_absent() {
    let code =
        format!("native('syscall', {}, 1, ctypes.create_string_buffer(120))", libc::SYS_io_uring_setup);
    assert_eq!(attempt(&confined(), "", &code).0, "ENOSYS");
}

#[test]
fn other_processes_are_out_of_reach() {
    let mut bystander = spawn_supervised(shell("exec sleep 1000")).unwrap();
    let pid = bystander.id().to_string();
    for (code, effect) in [
        ("os.kill(int(target), signal.SIGKILL)", Effect::Signal),
        ("os.killpg(int(target), signal.SIGKILL)", Effect::Signal),
        ("resource.prlimit(int(target), resource.RLIMIT_NOFILE, (0, 0))", Effect::Signal),
        ("os.setpriority(os.PRIO_PROCESS, int(target), 19)", Effect::Signal),
        ("import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, int(target))", Effect::Signal),
        ("native('ptrace', 16, int(target), None, None)", Effect::Privileged),
        ("os.setsid()", Effect::Privileged),
        ("os.setpgid(0, 0)", Effect::Privileged),
    ] {
        assert_eq!(attempt(&confined(), &pid, code), ("EPERM".into(), only(effect)), "{code}");
        assert_eq!(attempt(&unmonitored(), &pid, code).0, "EPERM", "{code}");
    }
    assert_eq!(bystander.try_wait().unwrap(), None);
}

#[test]
fn root_keeps_only_the_right_to_read() {
    let outside = Scratch::new().unwrap();
    let file = outside.path().join("file");
    fs::write(&file, "text").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o000)).unwrap();
    let expected = if fs::read(&file).is_ok() { "ok" } else { "EACCES" };
    assert_eq!(attempt(&confined(), &file, "open(target).read()").0, expected);

    let status = words(&run(&confined(), shell("grep CapPrm /proc/self/status")));
    let reading = 0b110;
    assert_eq!(u64::from_str_radix(&status[1], 16).unwrap() & !reading, 0);
}

#[test]
fn descriptors_that_we_inherited_are_not_passed_on() {
    let leaked = OwnedFd::from(tempfile::tempfile().unwrap());
    // SAFETY: clears close-on-exec on a descriptor that we own.
    unsafe { libc::fcntl(leaked.as_raw_fd(), libc::F_SETFD, 0) };
    let open = words(&run(&confined(), python("print(*sorted(os.listdir('/proc/self/fd')))")));
    assert_eq!(open, ["0", "1", "2", "3"], "the last is the listing's own");
}

#[test]
fn unconfined_children_may_write_but_are_reported() {
    let outside = Scratch::new().unwrap();
    let file = outside.path().join("file");
    let result = attempt(&Sandbox::unconfined(), &file, "open(target, 'w').write('x')");
    assert_eq!(result, ("ok".into(), only(Effect::Write)));
    assert!(file.exists());
}

#[test]
fn a_kernel_that_cannot_confine_is_named_with_the_way_out() {
    let support = Support { landlock_abi: None, seccomp: true, monitor: true };
    let message = Sandbox::with_support(support).unwrap_err().to_string();
    assert!(message.contains("Landlock") && message.contains("--no-sandbox"), "{message}");
    assert_eq!(support.to_string(), "no Landlock, seccomp with notifications");
}

#[test]
fn a_missing_program_is_named() {
    let message = spawn_supervised(Command::new("/no/such/program")).unwrap_err().to_string();
    assert!(message.starts_with("cannot run /no/such/program: No such file"), "{message}");
}
