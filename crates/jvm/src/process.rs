//! A JVM in the sandbox, and the frames that it exchanges with us.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use pathcomb_model::FrontEndError;
use pathcomb_sandbox::{Channel, ChannelError, Child, Effects, Limits, Policy, Scratch, interrupt};

use crate::Environment;
use crate::environment::{OPTION_VARIABLES, allow_wide_names};

const START_TIME: Duration = Duration::from_secs(60);
/// How long to wait before looking whether the user has interrupted us.
const SLICE: Duration = Duration::from_millis(100);

const OPTIONS: [&str; 16] = [
    "-ea",
    "-Xmx384m",
    // Runs leave little behind. The JVM would fill any larger first heap before it collected that.
    "-Xms48m",
    "-Xmn16m",
    "-Xshare:auto",
    "-XX:MaxDirectMemorySize=128m",
    "-XX:MaxMetaspaceSize=256m",
    // The JVM shares a core with the solver, and does not live long enough for the optimising compiler to pay.
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-DontCompileHugeMethods",
    // These would write outside the scratch folder.
    "-XX:-UsePerfData",
    "-XX:+DisableAttachMechanism",
    "-XX:-OmitStackTraceInFastThrow",
    "-XX:+DisplayVMOutputToStderr",
    "-Djava.awt.headless=true",
    // Reflection by method handles is slow to start.
    "-Djdk.reflect.useNativeAccessorOnly=true",
];

/// Why a JVM gave no answer. After either it is of no more use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JvmError {
    /// The deadline passed, or the user interrupted us.
    TimedOut,
    /// With its exit status and its last words.
    Died(String),
}

/// Dropping it ends the JVM.
#[derive(Debug)]
pub struct Jvm {
    child: Child,
    channel: Channel,
    scratch: Scratch,
}

impl Jvm {
    /// Runs a class of the runtime whose `main` starts with `Link.open()`. The user's classes are not on its class path.
    pub fn start(environment: &Environment, main_class: &str) -> Result<Jvm, FrontEndError> {
        let java = environment.jdk.tool("java");
        let failed = |cause: &dyn std::fmt::Display| {
            FrontEndError::Setup(format!("cannot start {}: {cause}", java.display()))
        };
        let scratch = Scratch::new().map_err(|cause| failed(&cause))?;
        let (channel, theirs) = Channel::pair().map_err(|cause| failed(&cause))?;
        let errors = File::create(scratch.path().join("errors")).map_err(|cause| failed(&cause))?;
        let work = scratch.path().join("work");
        fs::create_dir(&work).map_err(|cause| failed(&cause))?;
        let mut temporary = OsString::from("-Djava.io.tmpdir=");
        temporary.push(&work);
        let mut command = Command::new(&java);
        command.args(OPTIONS).arg(temporary).arg("-cp").arg(environment.runtime()).arg(main_class);
        // Java can use no descriptor but the standard three, so the socket is its input.
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(errors);
        for name in OPTION_VARIABLES {
            command.env_remove(name);
        }
        if environment.has_wide_names {
            allow_wide_names(&mut command);
        }
        // A JVM reserves far more addresses than it uses. Its options cap the memory.
        let limits =
            Limits { address_space: None, processes: Some(1), threads: Some(256), ..Limits::default() };
        let child = environment
            .sandbox
            .spawn(command, Policy::new(work).limits(limits))
            .map_err(|cause| failed(&cause))?;
        let mut jvm = Jvm { child, channel, scratch };
        match jvm.receive(Some(Instant::now() + START_TIME)) {
            Ok(_) => {}
            Err(JvmError::TimedOut) => return Err(failed(&"it did not answer")),
            Err(JvmError::Died(words)) => return Err(failed(&words)),
        }
        jvm.take_effects();
        Ok(jvm)
    }

    pub fn send(&mut self, frame: &[u8]) -> Result<(), JvmError> {
        self.channel
            .send_until(frame, Some(Instant::now() + START_TIME))
            .map_err(|error| self.explain(&error))
    }

    pub fn receive(&mut self, deadline: Option<Instant>) -> Result<Vec<u8>, JvmError> {
        loop {
            let slice = Instant::now() + SLICE;
            match self.channel.receive(Some(deadline.map_or(slice, |deadline| deadline.min(slice)))) {
                Err(ChannelError::TimedOut)
                    if deadline.is_none_or(|it| it > slice) && !interrupt::requested() => {}
                received => return received.map_err(|error| self.explain(&error)),
            }
        }
    }

    /// What the JVM has attempted since the last call.
    pub fn take_effects(&self) -> Effects {
        self.child.take_effects()
    }

    /// Removes what runs have written into the JVM's working folder, and says whether there was anything.
    pub fn clear_folder(&self) -> bool {
        let entries = fs::read_dir(self.scratch.path().join("work")).into_iter().flatten().flatten();
        let remove = |entry: &fs::DirEntry| {
            _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()))
        };
        entries.inspect(remove).count() > 0
    }

    fn explain(&mut self, error: &ChannelError) -> JvmError {
        if matches!(error, ChannelError::TimedOut) {
            return JvmError::TimedOut;
        }
        let status = self.child.wait_timeout(Duration::from_secs(1)).ok().flatten();
        let errors = fs::read(self.scratch.path().join("errors")).unwrap_or_default();
        let words = String::from_utf8_lossy(&errors[..errors.len().min(2_000)]);
        let status = status.map_or_else(|| error.to_string(), |status| status.to_string());
        JvmError::Died(format!("{status}\n{words}").trim_end().to_owned())
    }
}
