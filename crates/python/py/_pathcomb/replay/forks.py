"""Runs jobs in forked copies of this process, within limits."""

from __future__ import annotations

import json
import os
import resource
import select
import signal
from collections import deque
from collections.abc import Callable
from os import _exit, close, read, write  # Bound before they are intercepted.
from signal import setitimer
from time import monotonic
from typing import Any, NoReturn

from .. import boot, effects

Runner = Callable[[dict[str, Any]], tuple[object, bool]]
"""Gives a job's report, and whether the process is still as good as new."""

_pipe = -1


def _send(line: bytes) -> None:
    rest = memoryview(line + b"\n")
    while rest:
        rest = rest[write(_pipe, rest) :]


def note(progress: str) -> None:
    """Say how far the job has come, in case it never ends."""
    _send(b"N" + json.dumps(progress).encode())


def tell(event: object) -> None:
    """Send an event, which the job's answer will list however it ends."""
    _send(b"V" + json.dumps(event).encode())


def _limit_memory(allowance: int) -> None:
    try:
        with open("/proc/self/statm") as sizes:
            limit = int(sizes.read().split()[0]) * resource.getpagesize() + allowance
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    except (OSError, ValueError):
        pass  # The sandbox's own limit holds.


def _work(jobs: list[dict[str, Any]], run: Runner, limits: dict[str, Any]) -> NoReturn:
    try:
        close(boot.CHANNEL)
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        _limit_memory(limits["memory"])
        for job in jobs:
            setitimer(signal.ITIMER_PROF, limits["cpu"])
            report, is_fresh = run(job)
            if effects.needs_cleaning:
                effects.clean()
            _send(b"R" + json.dumps(report).encode())
            if not is_fresh:
                _send(b"E")
                break
    except BaseException as error:
        note(ascii(error))
    finally:
        _exit(0)


class _Fork:
    """A process that works through some of the jobs."""

    def __init__(self, indices: list[int], work: Callable[[], object]) -> None:
        global _pipe
        self.indices = deque(indices)
        self.pipe, _pipe = os.pipe()
        self.process = os.fork()
        if self.process == 0:
            work()
        close(_pipe)
        self.since = monotonic()
        self.note = b"null"
        self.retired = False
        self.events: list[bytes] = []
        self._partial = b""

    def receive(self, answers: list[bytes]) -> bool:
        """Take in what has arrived. Return whether more may come."""
        data = read(self.pipe, 1 << 16)
        *lines, self._partial = (self._partial + data).split(b"\n")
        for line in lines:
            if line.startswith(b"R") and self.indices:
                answers[self.indices.popleft()] = b'{"report":%s}' % self._with_events(line[1:])
                self.since, self.note = monotonic(), b"null"
            elif line.startswith(b"V"):
                self.events.append(line[1:])
            elif line.startswith(b"N"):
                self.note = line[1:]
            else:
                self.retired = True
        return bool(data and self.indices) and not self.retired

    def _with_events(self, report: bytes) -> bytes:
        """Add the events to the report of a script, which is an object inside an object."""
        events, self.events = self.events, []
        return b'%s,"events":[%s]}}' % (report[:-2], b",".join(events)) if events else report

    def end(self, answers: list[bytes], *, late: bool) -> None:
        """End the process, and say what became of the job that it was at."""
        os.kill(self.process, signal.SIGKILL)
        close(self.pipe)
        if self.retired or not self.indices:
            _dying.append(self.process)
            return
        status = os.waitstatus_to_exitcode(os.waitpid(self.process, 0)[1])
        names = {member.value: member.name for member in signal.Signals}
        cause = None if late or status == -signal.SIGPROF else names.get(-status, f"exit status {status}")
        details = (json.dumps(cause).encode(), monotonic() - self.since, self.note, b",".join(self.events))
        answers[self.indices.popleft()] = (
            b'{"stopped":{"cause":%s,"seconds":%f,"note":%s,"events":[%s]}}' % details
        )
        effects.clean()


_dying: list[int] = []


def _reap(spared: int) -> None:
    """Wait for the ended processes but the latest, which are still being torn down."""
    while len(_dying) > spared:
        os.waitpid(_dying.pop(0), 0)


def run_all(jobs: list[dict[str, Any]], run: Runner, limits: dict[str, Any]) -> bytes:
    """Return a JSON list with an answer for each job, which is null where time ran out before its turn."""
    answers = [b"null"] * len(jobs)
    pending = deque(range(len(jobs)))
    running: list[_Fork] = []
    started = monotonic()
    deadline = started + limits["budget"]

    def isolates() -> bool:
        """Sharing a process is better than leaving jobs undone, so isolation ends when it is too slow."""
        done, now = len(jobs) - len(pending), monotonic()
        is_behind = done >= 2 and (now - started) / done * len(pending) > (deadline - now) / 2
        return bool(limits["isolate"]) and not (is_behind and limits["width"] == 1)

    while running or (pending and monotonic() < deadline):
        while pending and len(running) < limits["width"] and monotonic() < deadline:
            indices = [pending.popleft() for _ in range(1 if isolates() else len(pending))]
            share = [jobs[index] for index in indices]
            running.append(_Fork(indices, lambda: _work(share, run, limits)))  # noqa: B023
        due = min([deadline, *(fork.since + limits["wall"] for fork in running)])
        ready = select.select([fork.pipe for fork in running], [], [], max(0, due - monotonic()))[0]
        for fork in running[:]:
            ended = fork.pipe in ready and not fork.receive(answers)
            if ended or monotonic() >= min(deadline, fork.since + limits["wall"]):
                fork.end(answers, late=not ended)
                running.remove(fork)
                pending.extendleft(reversed(fork.indices))
        _reap(2)
    _reap(0)
    return b"[%s]" % b",".join(answers)
