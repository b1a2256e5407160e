"""Keeps a command's exit code the same in an ASCII locale, with closed output or a hung thread."""

import errno
import io
import os
import sys
import threading
from typing import Any, TextIO

SECONDS_TO_EXIT = 10


def leave_ascii_locale() -> None:
    """Start again in UTF-8 mode if file names can only be ASCII. Nothing else can change that."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def tolerate_closed_streams() -> None:
    """Let the command run on to its own exit code when nobody reads what it prints."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            # This takes the closed descriptor's number, which a batch's file would get otherwise.
            os.set_inheritable(descriptor := os.open(os.devnull, os.O_RDWR), True)
            setattr(sys, name, os.fdopen(descriptor, "r" if name == "stdin" else "w"))
    sys.stdout, sys.stderr = _tolerant(sys.stdout, vital=True), _tolerant(sys.stderr, vital=False)


def exit_despite_threads(code: object) -> None:
    """Bound Python's wait for threads that are not daemons, which an agent's module may start."""
    others = set(threading.enumerate()) - {threading.main_thread()}
    if isinstance(code, int) and not all(thread.daemon for thread in others):
        sys.stdout.flush()
        timer = threading.Timer(SECONDS_TO_EXIT, os._exit, [code])
        timer.daemon = True
        timer.start()


def _tolerant(stream: TextIO, vital: bool) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    stream.reconfigure(errors="backslashreplace")  # The encoding may not be UTF-8.
    if stream.isatty() or not isinstance(getattr(stream.buffer, "raw", stream.buffer), io.FileIO):
        return stream
    writer = io.BufferedWriter(_TolerantFile(stream.fileno(), vital))
    return io.TextIOWrapper(writer, stream.encoding, stream.errors, line_buffering=not vital)


class _TolerantFile(io.FileIO):
    """Drops what is written after a failure, which it raises only if vital output was lost."""

    def __init__(self, descriptor: int, vital: bool) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._vital = vital
        self._failed = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self._failed else super().write(data)
        except OSError as error:
            self._failed = True
            # A reader that has left is EPIPE, and on Windows EINVAL.
            if self._vital and error.errno not in (errno.EPIPE, errno.EINVAL, errno.EBADF):
                raise OSError(error.errno, error.strerror, "standard output") from None
            return len(data)
