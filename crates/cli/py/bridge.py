"""Carries pathcomb's tasks to the workers of a Dask cluster, and their answers back.

pathcomb runs this file, and exchanges lines with it. The first from pathcomb is the commission, and each
later one a task or `stop`. What those hold is Rust's business. Dask pickles the classes here by value, so a
worker needs only the `pathcomb` program.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
import uuid
import warnings
import zlib
from functools import partial
from typing import Any

Process = subprocess.Popen[bytes]
SPEAKING = threading.Lock()


def say(number: int, **fields: object) -> None:
    with SPEAKING, contextlib.suppress(BrokenPipeError):
        print(json.dumps({"id": number, **fields}), flush=True)


def refuse(cause: str) -> SystemExit:
    say(0, error=cause)
    return SystemExit(1)


try:
    import distributed
except ImportError as error:
    advice = "install it with `pip install 'pathcomb[cluster]'`"
    raise refuse(f"--cluster needs Dask, which {sys.executable} lacks ({error}); {advice}") from None


class Workshop(distributed.WorkerPlugin):
    """On each worker: the commission, and the processes that have unpacked it."""

    def __init__(self, commission: bytes) -> None:
        self.commission = zlib.compress(commission)
        self.idle: list[Process] = []
        self.busy: list[Process] = []
        self.is_stopped = False

    def teardown(self, worker: distributed.Worker) -> None:
        self.stop()
        for process in self.idle:
            threading.Thread(target=process.communicate, daemon=True).start()

    def stop(self) -> None:
        """A process whose input ends answers at once, and exits."""
        self.is_stopped = True
        for process in list(self.busy):
            with contextlib.suppress(OSError):
                assert process.stdin
                process.stdin.close()

    def ask(self, task: str, left: float | None) -> str:
        request = f"{json.dumps({'left': left, 'is_stopped': self.is_stopped})}\n{task}\n".encode()
        try:
            # One that has long been idle has ended.
            while (process := self.idle.pop()).poll() is not None:
                pass
        except IndexError:
            process, request = start(), zlib.decompress(self.commission) + request
        assert process.stdin and process.stdout
        self.busy.append(process)
        with contextlib.suppress(OSError, ValueError):
            process.stdin.write(request)
            process.stdin.flush()
        answer: bytes = process.stdout.readline()
        self.busy.remove(process)
        if answer and not self.is_stopped:
            self.idle.append(process)
        else:
            with contextlib.suppress(OSError):
                process.stdin.close()
            process.wait()
        if not answer:
            raise OSError(f"pathcomb ended with status {process.returncode}; the worker's log may say why")
        return answer.decode()


def start() -> Process:
    """The worker's own environment comes first, for pathcomb and for the user's code."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)])
    environment, pipe = {**os.environ, "PATH": path}, subprocess.PIPE
    try:
        return subprocess.Popen(["pathcomb", "work"], stdin=pipe, stdout=pipe, env=environment)
    except FileNotFoundError:
        raise OSError("pathcomb is neither in its Python environment nor on its PATH") from None


def work(name: str, task: str, end: float | None) -> dict[str, str]:
    """Runs on a worker. The `end` is by the scheduler's clock."""
    worker = distributed.get_worker()
    left = None if end is None else max(0.0, end - time.time() - worker.scheduler_delay)
    workshop: Any = worker.plugins[name]
    try:
        return {"worker": worker.address, "answer": workshop.ask(task, left)}
    except OSError as error:
        raise OSError(f"on the worker {worker.address}, {error}") from None


def stop(name: str, dask_worker: Any) -> None:
    dask_worker.plugins[name].stop()


def deliver(number: int, future: Any) -> None:
    try:
        say(number, **future.result())
    except BaseException as error:
        say(number, error=f"the cluster could not do a task: {error or type(error).__name__}")
    future.release()


def serve(client: Any, name: str) -> None:
    lead = client.run_on_scheduler(lambda: time.time()) - time.time()
    threads = client.nthreads()
    say(0, places=sum(threads.values()))
    for line in sys.stdin.buffer:
        if line == b"stop\n":
            client.run(stop, name, on_error="ignore")
            continue
        order = json.loads(line)
        end = None if order["left"] is None else time.time() + lead + order["left"]
        key = f"pathcomb-{order['kind']}-{uuid.uuid4().hex}"
        future = client.submit(work, name, order["task"], end, key=key, retries=2)
        future.add_done_callback(partial(deliver, order["id"]))


def main(address: str, patience: float) -> None:
    warnings.filterwarnings("ignore", "Sending large graph")
    workshop, name = Workshop(sys.stdin.buffer.readline()), f"pathcomb-{uuid.uuid4().hex}"
    place: dict[str, Any] = {"scheduler_file" if os.path.isfile(address) else "address": address}
    connect: Any = distributed.Client
    try:
        client = connect(timeout=patience, **place)
    except Exception as error:
        raise refuse(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=patience)
        except (TimeoutError, distributed.TimeoutError):
            raise refuse(f"the Dask scheduler at {address} has no workers") from None
        try:
            client.register_plugin(workshop, name=name)
            serve(client, name)
        finally:
            client.unregister_worker_plugin(name)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
