"""A child process that does not outlive the process that started it."""

import ctypes
import os
import pwd
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
from django.core.management import CommandError

from memoryconsole.server.embedded.home import Home

PR_SET_PDEATHSIG = 1
STOP_SECONDS = 8


def say(text: str) -> None:
    """Print progress to stderr, so that a command's result stands alone on stdout."""
    with suppress(OSError):  # it may go to a full disk
        print(text, file=sys.stderr, flush=True)


def die_with_parent(signum: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signum)


def run_as(account: pwd.struct_passwd | None) -> dict[str, Any]:
    if account is None:
        return {}
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


@dataclass
class Child:
    home: Home
    name: str
    command: Sequence[str | Path]
    is_ready: Callable[[], bool] = lambda: True
    before_start: Callable[[], None] = lambda: None
    account: pwd.struct_passwd | None = None
    env: dict[str, str] | None = None
    pass_fds: Sequence[int] = ()
    logs_to_file: bool = False
    stop_signal: int = signal.SIGTERM
    orphan_signal: int = signal.SIGKILL
    process: "subprocess.Popen[bytes] | None" = field(default=None, init=False)
    recorded: bool = field(default=False, init=False)

    @property
    def log(self) -> Path:
        return self.home.folder("logs") / f"{self.name}.log"

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def start(self) -> None:
        self.stop()
        end_leftover(self.home, self.name, self.orphan_signal)
        self.before_start()
        with ExitStack() as stack:
            output = stack.enter_context(self.log.open("ab")) if self.logs_to_file else 2
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd="/",
                env=self.env,
                pass_fds=self.pass_fds,
                # Its own session: Ctrl-C reaches only us, and we stop the children in order.
                start_new_session=True,
                preexec_fn=lambda: die_with_parent(self.orphan_signal),
                **run_as(self.account),
            )
        self.recorded = False
        self.record()

    def record(self) -> None:
        """Write the pid file, unless it is there. On a full disk, the child runs without one."""
        if self.process is not None and not self.recorded:
            with suppress(OSError):
                born = psutil.Process(self.process.pid).create_time()
                _pid_file(self.home, self.name).write_text(f"{self.process.pid} {born}")
                self.recorded = True

    def wait_until_ready(self, seconds: float = 300) -> None:
        deadline = time.monotonic() + seconds
        while not self.is_ready():
            if not self.running or time.monotonic() > deadline:
                lines = self.log.read_text().splitlines()[-5:] if self.logs_to_file else []
                raise CommandError("\n".join([f"{self.name} did not start.", *lines]))
            time.sleep(0.05)

    def ask_to_stop(self) -> None:
        if self.process is not None:
            self.process.send_signal(self.stop_signal)

    def stop(self, *, asked: bool = False) -> None:
        if self.process is None:
            return
        if not asked:
            self.ask_to_stop()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process = None
        with suppress(OSError):
            _pid_file(self.home, self.name).unlink()


def _pid_file(home: Home, name: str) -> Path:
    return home.folder("run") / f"{name}.pid"


def end_leftover(home: Home, name: str, signum: int = signal.SIGKILL) -> None:
    """End a child that outlived a killed parent. Its start time tells it from a reused pid."""
    with suppress(FileNotFoundError, ValueError, ProcessLookupError, psutil.Error):
        pid, born = _pid_file(home, name).read_text().split()
        process = psutil.Process(int(pid))
        if abs(process.create_time() - float(born)) < 1:
            os.killpg(process.pid, signum)
            deadline = time.monotonic() + STOP_SECONDS
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.05)
