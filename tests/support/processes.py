"""Real `stoker` processes, alone or as a cluster, and other commands run as a user would run them."""

import asyncio
import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from stoker.cli.postgres import free_port
from tests.support.waiting import PATIENCE, eventually

BIN = Path(sys.executable).parent
IDLE_MIB = 120  # the most that a process may hold at rest


def variables(settings):
    return {f"STOKER_{name.upper()}": str(value) for name, value in settings.items() if value is not None}


async def run(program, *arguments, env=None):
    """Run one of the environment's programs to its end, while the tests' loop keeps serving."""
    return await asyncio.to_thread(
        subprocess.run,
        [BIN / program, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


class Process:
    """A `stoker` command in the background, with all that it prints going to one file."""

    def __init__(self, output_file, *arguments, env):
        self._output_file = output_file
        with output_file.open("w") as output:
            self._popen = subprocess.Popen(
                [BIN / "stoker", *map(str, arguments)],
                env={**os.environ, **env},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        self.pid = self._popen.pid

    @property
    def alive(self):
        return self._popen.poll() is None

    @property
    def output(self):
        return self._output_file.read_text()

    @property
    def log(self):
        return [json.loads(line) for line in self.output.splitlines() if line.startswith("{")]

    async def said(self, text):
        await eventually(lambda: text in self.output or not self.alive, repr(text))
        assert text in self.output, f"it ended with {self._popen.returncode}:\n{self.output}"
        return self

    async def stop(self):
        """Send SIGTERM, and give the exit status."""
        self._popen.terminate()
        await eventually(lambda: not self.alive, "the process to drain")
        return self._popen.returncode

    def kill(self):
        self._popen.kill()
        self._popen.wait()

    def freeze(self):
        self._popen.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._popen.send_signal(signal.SIGCONT)

    def resident_mib(self):
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) / 1024


class Processes(contextlib.AbstractContextManager):
    """Starts processes, and at the end kills those that remain."""

    def __init__(self, folder):
        self._folder, self._numbers, self.started = folder, itertools.count(1), []

    def start(self, *arguments, env=None):
        process = Process(self._folder / f"{next(self._numbers)}-{arguments[0]}.log", *arguments, env=env or {})
        self.started.append(process)
        return process

    def __exit__(self, *_error):
        for process in self.started:
            process.kill()


class Cluster:
    """`stoker api` and `stoker worker` processes. `settings` apply to those started next."""

    def __init__(self, processes, settings):
        self.settings = settings
        self.api, self.client = None, None
        self._processes, self._workers = processes, []
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"

    @property
    def workers(self):
        return [worker for worker in self._workers if worker.alive]

    async def start(self, workers=1):
        await asyncio.gather(self.start_api(), *(self.start_worker() for _ in range(workers)))

    async def start_api(self, **settings):
        self.api = self._processes.start("api", "--port", self._port, env=self._variables(settings))
        return await self.api.said("is ready")

    async def start_worker(self, **settings):
        worker = self._processes.start("worker", env=self._variables(settings))
        self._workers.append(worker)
        return await worker.said("is ready")

    def kill_workers(self):
        for worker in self.workers:
            worker.kill()

    def _variables(self, settings):
        return variables({**self.settings, **settings})
