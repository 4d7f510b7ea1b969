"""Progress and colour, on a real terminal."""

import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios

import pyte
import pytest
from harness import PYTHON, required

COLUMNS, ROWS = 100, 50
ENDLESS = """\
import hashlib
def guess(n: int):
    if hashlib.sha256(str(n).encode()).hexdigest().startswith("0" * 20):
        return 1
    return 7 // (n - 5)
"""
LIVE = re.compile(r"^endless\.py +[━─]{10} \d+% of lines, \d+ runs, 1 suspect$")


class Terminal:
    """Shows a command's output as a user would see it."""

    def __init__(self, project, *arguments, **variables):
        self.reader, writer = pty.openpty()
        ours = {"TERM": "xterm", "NO_COLOR": "", **variables}
        inherited = {name: value for name, value in project.environment.items() if "COLOR" not in name}
        fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self.process = subprocess.Popen(
            [required("PATHCOMB"), *map(str, arguments), "--python", PYTHON],
            cwd=project.root,
            env={name: value for name, value in {**inherited, "CI": "", **ours}.items() if value},
            stdin=subprocess.DEVNULL,
            stdout=writer,
            stderr=writer,
        )
        os.close(writer)
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self.stream = pyte.ByteStream(self.screen)
        self.received = b""

    @property
    def lines(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip().split("\n")

    def read(self):
        """False once the command has closed the terminal."""
        try:
            data = os.read(self.reader, 1 << 16)
        except OSError:
            return False
        self.received += data
        self.stream.feed(data)
        return bool(data)

    def wait_for(self, *patterns):
        while not all(any(re.search(pattern, line) for line in self.lines) for pattern in patterns):
            assert self.read(), self.lines

    def finish(self):
        while self.read():
            pass
        os.close(self.reader)
        return self.process.wait()

    def colour_of(self, text):
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        return self.screen.buffer[y][line.index(text)].fg


@pytest.fixture
def project(project):
    project.write("endless.py", ENDLESS)
    return project


def test_progress_is_live_and_leaves_only_the_messages_behind(project):
    project.write("broken.py", "raise ImportError('no luck')\n")
    terminal = Terminal(project, "check", "endless.py", "broken.py", "--jobs", 2, "--time", 300)
    try:
        terminal.wait_for(LIVE, r"1 of 2 files done, \d+ s left", "no luck")
    finally:
        terminal.process.send_signal(signal.SIGINT)
    assert terminal.finish() == 130

    assert terminal.lines[0].startswith("pathcomb: ")
    assert not re.search("[━─]|s left|of lines|loading", "\n".join(terminal.lines))
    assert "1. endless.py:5: division-by-zero in guess" in terminal.lines
    assert terminal.colour_of("division-by-zero") == "red"


def test_no_color_keeps_the_progress_and_drops_the_colour(project):
    terminal = Terminal(project, "check", "endless.py", "--runs", 30, NO_COLOR="1")
    assert terminal.finish() == 1
    assert terminal.lines[0] == "1. endless.py:5: division-by-zero in guess"
    assert b"s so far" in terminal.received
    assert not re.search(rb"\x1b\[[\d;]*m", terminal.received)


def test_a_dumb_terminal_gets_plain_lines(project):
    terminal = Terminal(project, "check", "endless.py", "--runs", 30, TERM="dumb")
    assert terminal.finish() == 1
    assert terminal.lines[:2] == ["[1/1] endless.py", "1. endless.py:5: division-by-zero in guess"]
    assert b"\x1b" not in terminal.received
