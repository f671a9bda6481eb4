"""Whole installations, driven from outside through the installed command."""

import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.1)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def alive(processes):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if lives(process)]


class Installation:
    seconds = 180

    def __init__(self, folder, name="home", python=sys.executable, **env):
        self.home, self.log = folder / name, folder / f"{len(name)}.log"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("DJANGO_")}
        self.env |= {"MEMORYCONSOLE_HOME": str(self.home), "MEMORYCONSOLE_WEB_WORKERS": "1", **env}
        self.python, self.process = python, None

    def popen(self, *args, **options):
        command = [Path(self.python).with_name("memoryconsole"), *args]
        return subprocess.Popen(command, env=self.env, cwd="/", text=True, umask=0o077, **options)

    def run(self, *args, fails=False):
        process = self.popen(*args, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        out, err = process.communicate(timeout=self.seconds)
        assert bool(process.returncode) == fails, err
        return err if fails else out

    def start(self, command="serve"):
        with self.log.open("w") as log:
            self.process = self.popen(command, "--port=0", stdout=log, stderr=log)

        def ready():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"ready at (\S+)\n.*\n", self.log.read_text())

        self.url = eventually(ready, self.seconds)[1]

    def api(self, token):
        headers = {"Authorization": f"Bearer {token.strip()}"}
        return httpx.Client(
            base_url=f"{self.url}/api/v1", headers=headers, timeout=60, trust_env=False
        )

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, name):
        return psutil.Process(int((self.home / "run" / f"{name}.pid").read_text().split()[0]))

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(60)
