//! The running helper. `helper.c` describes the messages.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use pathcomb_c_code::FloatKind;
use pathcomb_c_machine::{ForeignArgument, ForeignCall, ForeignResult};
use pathcomb_sandbox::{Channel, ChannelError, Child, Policy, Sandbox, Scratch};

/// Far from the descriptors that the code under test believes it has opened.
pub const CHANNEL: i32 = 63;
pub const MAX_ARGUMENTS: usize = 24;
pub const MAX_BUFFER: usize = 1 << 20;
pub const MAX_TEXT: usize = 1 << 16;
const START_TIME: Duration = Duration::from_secs(20);
const CALL_TIME: Duration = Duration::from_secs(1);

const INTEGER: u64 = 0;
const FLOAT: u64 = 1;
const POINTER: u64 = 2;

pub struct Helper {
    channel: Channel,
    child: Child,
    _scratch: Scratch,
}

/// The result, and the buffers that the call changed, each with its index.
pub type Answer = (ForeignResult, Vec<(usize, Vec<u8>)>);

/// Why a call gave no answer. Each text goes on from the function's name.
pub enum Trouble {
    /// The helper can go on.
    Unfit(&'static str),
    Hung,
    /// It has ended, or is not to be trusted any more.
    Lost(String),
}

impl Helper {
    pub fn start(sandbox: &Sandbox, program: &Path) -> Result<Helper, String> {
        let scratch = Scratch::new().map_err(|error| error.to_string())?;
        let (mut channel, theirs) = Channel::pair().map_err(|error| error.to_string())?;
        let mut command = Command::new(program);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let policy = Policy::new(scratch.path()).inherit(CHANNEL, theirs);
        let child = sandbox.spawn(command, policy).map_err(|error| error.to_string())?;
        channel.receive(Some(Instant::now() + START_TIME)).map_err(|_| "they fail to load".to_owned())?;
        // What loading attempted is no call's doing.
        child.take_effects();
        Ok(Helper { channel, child, _scratch: scratch })
    }

    pub fn call(&mut self, request: &[u8], call: &ForeignCall<'_>) -> Result<Answer, Trouble> {
        let deadline = Some(Instant::now() + CALL_TIME);
        let reply = self.channel.send_until(request, deadline).and_then(|()| self.channel.receive(deadline));
        if let Some(effect) = self.child.take_effects().iter().next() {
            return Err(Trouble::Lost(effect.to_string()));
        }
        match reply {
            Ok(reply) => answer(&reply, call).unwrap_or_else(|| Err(Trouble::Lost(CRASHED.to_owned()))),
            Err(ChannelError::TimedOut) => Err(Trouble::Hung),
            Err(_) => {
                let status = self.child.wait_timeout(CALL_TIME).ok().flatten();
                let has_exited = status.is_some_and(|status| status.signal().is_none());
                Err(Trouble::Lost(if has_exited { "ended the process" } else { CRASHED }.to_owned()))
            }
        }
    }
}

const CRASHED: &str = "crashed when it ran natively";

pub fn request(function: usize, call: &ForeignCall<'_>) -> Result<Vec<u8>, &'static str> {
    let is_wide = |kind| !matches!(kind, FloatKind::Single | FloatKind::Double);
    if call.arguments.len().max(call.buffers.len()) > MAX_ARGUMENTS {
        return Err("takes too many arguments to run natively");
    } else if call.buffers.iter().any(|buffer| buffer.len() > MAX_BUFFER) {
        return Err("takes a buffer that is too large");
    }
    let result = match call.result {
        Some((65.., _)) => return Err("returns a wide value"),
        Some((_, Some(_))) => FLOAT,
        Some((64, None)) => POINTER,
        _ => INTEGER,
    };
    let mut message: Vec<u8> = Vec::new();
    let put =
        |message: &mut Vec<u8>, words: &[u64]| message.extend(words.iter().flat_map(|it| it.to_le_bytes()));
    put(&mut message, &[function as u64, result, call.buffers.len() as u64]);
    for buffer in &call.buffers {
        put(&mut message, &[buffer.len() as u64]);
        message.extend(buffer);
    }
    put(&mut message, &[call.arguments.len() as u64]);
    for argument in &call.arguments {
        let words = match *argument {
            ForeignArgument::Float { kind, .. } if is_wide(kind) => return Err("takes a wide value"),
            ForeignArgument::Float { bits, .. } => [FLOAT, bits, 0],
            ForeignArgument::Integer { bits, .. } => [INTEGER, bits, 0],
            ForeignArgument::Pointer { buffer, offset } => {
                if call.buffers.get(buffer).is_none_or(|bytes| offset > bytes.len() as u64) {
                    return Err("takes a pointer that is out of bounds");
                }
                [POINTER, offset, buffer as u64]
            }
        };
        put(&mut message, &words);
    }
    Ok(message)
}

/// None if the reply is damaged, as a library that writes wildly can bring about.
fn answer(mut reply: &[u8], call: &ForeignCall<'_>) -> Option<Result<Answer, Trouble>> {
    let (verdict, bits, buffer) = (word(&mut reply)?, word(&mut reply)?, word(&mut reply)? as usize);
    let mut changes = Vec::new();
    for (index, old) in call.buffers.iter().enumerate() {
        let new = block(&mut reply).filter(|new| new.len() == old.len())?;
        changes.extend((new != old).then(|| (index, new.to_vec())));
    }
    let result = match verdict {
        // The rest of the register holds anything.
        0 => {
            ForeignResult::Bits(call.result.map_or(0, |(width, _)| bits & (u64::MAX >> (64 - width.max(1)))))
        }
        1 if buffer < call.buffers.len() => ForeignResult::Pointer { buffer, offset: bits },
        2 => ForeignResult::Text(block(&mut reply)?.to_vec()),
        3 => return Some(Err(Trouble::Unfit("returns a pointer of its own"))),
        4 => return Some(Err(Trouble::Unfit("stores a pointer through an argument"))),
        _ => return None,
    };
    Some(Ok((result, changes)))
}

fn word(bytes: &mut &[u8]) -> Option<u64> {
    Some(u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?))
}

fn block<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let size = word(bytes)? as usize;
    bytes.split_off(..size)
}
