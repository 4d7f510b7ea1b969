use std::io::Write;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::thread;
use std::time::Instant;

use pathcomb_sandbox::{Channel, ChannelError, Policy, Scratch};

use crate::support::*;

#[test]
fn frames_of_any_size_arrive_whole_and_in_order() {
    let frames =
        [0, 1, 3, 70_000, 0, 3_000_000, 5].map(|size| (0..size).map(|n| (n % 251) as u8).collect::<Vec<_>>());
    let (mut sender, mut receiver) = Channel::pair().unwrap();
    thread::scope(|scope| {
        let frames = &frames;
        scope.spawn(move || frames.iter().for_each(|frame| sender.send(frame).unwrap()));
        assert!(frames.iter().all(|frame| receiver.receive(None).unwrap() == *frame));
    });
    assert!(matches!(receiver.receive(None), Err(ChannelError::Closed)));
    assert!(matches!(receiver.send(b"x"), Err(ChannelError::Closed)));
}

#[test]
fn a_time_out_loses_nothing() {
    let (mut raw, socket) = UnixStream::pair().unwrap();
    let mut channel = Channel::new(socket);
    for piece in [&[2, 0][..], &[0, 0, b'o'], b"k"] {
        assert!(matches!(channel.receive(Some(Instant::now())), Err(ChannelError::TimedOut)));
        raw.write_all(piece).unwrap();
    }
    assert_eq!(channel.receive(Some(Instant::now())).unwrap(), b"ok");
}

#[test]
fn sending_to_a_stuck_peer_times_out() {
    let (mut sender, _stuck) = Channel::pair().unwrap();
    assert!(matches!(
        sender.send_until(&vec![0; 1 << 24], Some(Instant::now())),
        Err(ChannelError::TimedOut)
    ));
}

#[test]
fn oversized_frames_are_refused_by_their_header() {
    let (mut raw, socket) = UnixStream::pair().unwrap();
    let mut channel = Channel::new(socket).with_max_frame(4);
    raw.write_all(&5u32.to_le_bytes()).unwrap();
    assert!(matches!(channel.receive(None), Err(ChannelError::TooLarge { size: 5, limit: 4 })));
    assert!(matches!(channel.send(b"12345"), Err(ChannelError::TooLarge { size: 5, limit: 4 })));
}

#[test]
fn a_child_finds_its_channels_at_the_numbers_given() {
    let scratch = Scratch::new().unwrap();
    let ((mut requests, third), (mut replies, fourth)) = (Channel::pair().unwrap(), Channel::pair().unwrap());
    let policy = Policy::new(scratch.path()).inherit(4, fourth).inherit(3, third);
    let _child = confined().spawn(python("os.write(4, os.read(3, 100).upper())"), policy).unwrap();
    requests.send(b"hello").unwrap();
    assert_eq!(replies.receive(None).unwrap(), b"HELLO");
    assert!(matches!(replies.receive(None), Err(ChannelError::Closed)));
}

#[test]
fn bad_descriptor_numbers_and_programs_are_errors() {
    let scratch = Scratch::new().unwrap();
    for (number, cause) in [(1, "descriptor 1 "), (64, "descriptor 64 "), (63, "No such file")] {
        let policy = Policy::new(scratch.path()).inherit(number, Channel::pair().unwrap().0);
        let message = confined().spawn(Command::new("/no/such/program"), policy).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
