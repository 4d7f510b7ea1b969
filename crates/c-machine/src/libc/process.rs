//! How a process ends, its signals, and what a single thread needs of `pthread`.

use pathcomb_model::FindingKind;

use super::Model;
use super::operands::{failure, flags, load_at, optional, remark, store_at};
use crate::calls::Invocation;
use crate::{Flow, Machine, Val};

/// Signals are numbered below this.
const SIGNALS: i32 = 65;
const SIGACTION_SIZE: usize = 152;

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "exit" => exit,
        "_exit" | "_Exit" | "quick_exit" => |machine, call| {
            let status = machine.ignore_argument(call, 0)?;
            Err(machine.exit_at_once(status))
        },
        "atexit" => |machine, call| {
            let (handler, index) = (machine.argument(call, 0)?, machine.advance(EXIT_HANDLERS)?);
            let place = machine.scratch((EXIT_HANDLERS, index), 8)?;
            machine.store(place, 8, handler).map(|()| Val::ZERO)
        },
        "abort" => |machine, _| match machine.usage.is_verifier_task {
            true => Err(machine.reject()),
            false => Err(machine.fail(FindingKind::Crash, "aborts".to_owned())),
        },
        "__assert_fail" | "__assert" | "__assert_rtn" | "klee_assert_fail" => |machine, call| {
            let expression = remark(machine, call, if call.name == "__assert_rtn" { 3 } else { 0 });
            Err(machine.fail(FindingKind::Assertion, format!("the assertion `{expression}` fails")))
        },
        "__errno_location" => |machine, _| machine.errno(),
        "system" | "popen" | "fork" | "vfork" | "daemon" | "posix_spawn" | "posix_spawnp" | "execl"
        | "execle" | "execlp" | "execv" | "execve" | "execvp" => {
            |machine, _| Err(machine.block_effect("starts a process"))
        }
        "kill" | "killpg" => |machine, _| Err(machine.block_effect("signals a process")),
        "signal" => signal,
        "sigaction" => sigaction,
        "raise" => raise,
        "sigemptyset" | "sigfillset" => |machine, call| {
            let (set, byte) = (machine.argument(call, 0)?, if call.name == "sigfillset" { 0xff } else { 0 });
            machine.write_bytes(set, &[byte; 128]).map(|()| Val::ZERO)
        },
        "sigaddset" | "sigdelset" | "sigprocmask" | "pthread_sigmask" | "alarm" | "sched_yield"
        | "openlog" | "closelog" | "tzset" => |_, _| Ok(Val::ZERO),
        "pthread_create" | "thrd_create" => |machine, _| Err(machine.unsupported("threads")),
        "pthread_self" => |_, _| Ok(Val::new(1)),
        "pthread_equal" => |machine, call| {
            let (a, b) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
            let is_same = machine.compare(pathcomb_theory::word::Relation::Equal, 64, a, b)?;
            Ok(machine.fit(is_same, 32))
        },
        "pthread_once" | "call_once" => once,
        _ if is_about_locks(name) => |machine, call| {
            let lock = machine.argument(call, 0)?;
            machine.require_room(lock, Val::new(1), 1, true).map(|()| Val::ZERO)
        },
        _ => return None,
    })
}

/// With one thread, none of these has to wait.
fn is_about_locks(name: &str) -> bool {
    let families =
        ["pthread_mutex_", "pthread_mutexattr_", "pthread_rwlock_", "pthread_spin_", "pthread_cond_"];
    let actions = [
        "init",
        "destroy",
        "lock",
        "unlock",
        "trylock",
        "rdlock",
        "wrlock",
        "settype",
        "signal",
        "broadcast",
    ];
    families.iter().filter_map(|family| name.strip_prefix(family)).any(|action| actions.contains(&action))
}

const EXIT_HANDLERS: &str = "exit handlers";

/// Ends the process with the status in the first argument.
pub(super) fn exit(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let status = machine.ignore_argument(call, 0)?;
    run_exit_handlers(machine)?;
    Err(machine.exit(status))
}

/// Runs what `atexit` was given, and then the destructors. Each runs once, even if one of them calls `exit`.
pub(crate) fn run_exit_handlers(machine: &mut Machine) -> Flow<()> {
    while let Some(index) = machine.counted(EXIT_HANDLERS)?.checked_sub(1) {
        let (counter, place) =
            (machine.scratch(EXIT_HANDLERS, 8)?, machine.scratch((EXIT_HANDLERS, index), 8)?);
        machine.store(counter, 8, Val::new(index))?;
        let handler = machine.load(place, 8)?;
        machine.call(handler, &[])?;
    }
    while !machine.code.destructors.is_empty() {
        let index = machine.advance("destructors")? as usize;
        let Some(&destructor) = machine.code.destructors.get(index) else { break };
        machine.call(destructor.address().into(), &[])?;
    }
    Ok(())
}

/// Where the handler of the signal in the first argument is kept. None if it can have none.
fn handler_place(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Option<Val>> {
    let number = flags(machine, call, 0)?;
    let is_valid = (1..SIGNALS).contains(&number) && ![libc::SIGKILL, libc::SIGSTOP].contains(&number);
    is_valid.then(|| machine.scratch(("signal", number), 8)).transpose()
}

fn signal(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let Some(place) = handler_place(machine, call)? else { return failure(machine, libc::EINVAL) };
    let (old, new) = (machine.load(place, 8)?, machine.argument(call, 1)?);
    machine.store(place, 8, new).map(|()| old)
}

fn sigaction(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let Some(place) = handler_place(machine, call)? else { return failure(machine, libc::EINVAL) };
    let old = machine.load(place, 8)?;
    if let Some(action) = optional(machine, call, 1)? {
        let new = load_at(machine, action, 0, 8)?;
        machine.store(place, 8, new)?;
    }
    if let Some(action) = optional(machine, call, 2)? {
        machine.write_bytes(action, &[0; SIGACTION_SIZE])?;
        store_at(machine, action, 0, 8, old)?;
    }
    Ok(Val::ZERO)
}

fn raise(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (number, place) = (flags(machine, call, 0)?, handler_place(machine, call)?);
    let handler = place.map_or(Ok(Val::ZERO), |place| machine.load(place, 8))?;
    match (machine.concretise(handler, "`raise`") as usize, number) {
        (libc::SIG_IGN, _)
        | (libc::SIG_DFL, 0 | libc::SIGCHLD | libc::SIGCONT | libc::SIGURG | libc::SIGWINCH) => {}
        (
            libc::SIG_DFL,
            libc::SIGABRT | libc::SIGSEGV | libc::SIGBUS | libc::SIGFPE | libc::SIGILL | libc::SIGTRAP,
        ) => {
            return Err(machine.fail(FindingKind::Crash, format!("raises signal {number}")));
        }
        (libc::SIG_DFL, _) => return Err(machine.block_effect("signals a process")),
        _ => drop(machine.call(handler, &[Val::signed(number.into())])?),
    }
    Ok(Val::ZERO)
}

fn once(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (flag, function) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
    let has_run = load_at(machine, flag, 0, 4)?;
    if !machine.is_nonzero(has_run, 32) {
        machine.store(flag, 4, Val::new(2))?;
        machine.call(function, &[])?;
    }
    Ok(Val::ZERO)
}
