"""Calls a function in a forked process, so that a framework's crash costs one answer."""

import contextlib
import os
import pickle
import resource
import signal
from collections.abc import Callable
from typing import BinaryIO, Generic, NoReturn, TypeVar

Request = TypeVar("Request")
Reply = TypeVar("Reply")

# A wrong guess at a size can ask for any amount of memory.
MEMORY_LIMIT = 4 << 30


class Worker(Generic[Request, Reply]):
    def __init__(self, function: Callable[[Request], Reply], timeout_seconds: int = 20) -> None:
        self._function = function
        self._timeout_seconds = timeout_seconds
        self._child: tuple[int, BinaryIO, BinaryIO] | None = None

    def __call__(self, request: Request) -> Reply | None:
        """The function's result, or None if it crashed, raised or ran out of time."""
        _, requests, replies = self._child or self._start()
        try:
            requests.write(pickle.dumps(request))
            requests.flush()
            reply: Reply = pickle.load(replies)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            self.close()
            return None
        return reply

    def close(self) -> None:
        if self._child is None:
            return
        (pid, requests, replies), self._child = self._child, None
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        replies.close()
        with contextlib.suppress(BrokenPipeError):
            requests.close()

    def _start(self) -> tuple[int, BinaryIO, BinaryIO]:
        (child_in, parent_out), (parent_in, child_out) = os.pipe(), os.pipe()
        pid = os.fork()
        for descriptor in (child_in, child_out) if pid else (parent_in, parent_out):
            os.close(descriptor)
        if pid == 0:
            self._serve(os.fdopen(child_in, "rb"), os.fdopen(child_out, "wb"))
        self._child = (pid, os.fdopen(parent_out, "wb"), os.fdopen(parent_in, "rb"))
        return self._child

    def _serve(self, requests: BinaryIO, replies: BinaryIO) -> NoReturn:
        try:
            _confine()
            while True:
                request = pickle.load(requests)
                signal.alarm(self._timeout_seconds)
                reply = self._function(request)
                signal.alarm(0)
                replies.write(pickle.dumps(reply))
                replies.flush()
        finally:
            os._exit(1)


def _confine() -> None:
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # a lower limit is in force already
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
