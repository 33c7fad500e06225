"""A private RabbitMQ on loopback, which may be killed at will."""

import contextlib
import os
import shutil
import signal
import subprocess

import aio_pika
from yarl import URL

from stoker.cli.postgres import free_port
from stoker.engine.queue.contract import Lane
from stoker.engine.queue.link import BROKER_ERRORS, queue_name
from tests.support.waiting import eventually

# Debian's script on the PATH would switch to the system broker's user and logs; the real one is here.
SEARCH_PATH = f"/usr/lib/rabbitmq/bin:{os.environ['PATH']}"
ERLANG_OPTIONS = "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}"


def is_installed():
    return bool(shutil.which("rabbitmq-server", path=SEARCH_PATH))


class PrivateBroker(contextlib.AbstractContextManager):
    def __init__(self, folder):
        folder.mkdir()
        port = free_port()
        self.url = f"amqp://guest:guest@127.0.0.1:{port}/"
        self._folder, self._server, self._names = folder, None, None
        self._variables = {
            "PATH": SEARCH_PATH,
            "HOME": folder,
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(free_port()),
            "RABBITMQ_NODENAME": "chaos@localhost",
            "RABBITMQ_NODE_IP_ADDRESS": "127.0.0.1",
            "RABBITMQ_NODE_PORT": str(port),
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": ERLANG_OPTIONS,
            "RABBITMQ_CONF_ENV_FILE": folder / "absent",
            "RABBITMQ_CONFIG_FILE": folder / "absent",
            "RABBITMQ_ENABLED_PLUGINS_FILE": folder / "plugins",
            "RABBITMQ_MNESIA_BASE": folder / "data",
            "RABBITMQ_LOG_BASE": folder,
        }

    @property
    def pid(self):
        return self._server.pid

    async def start(self):
        self._names = self._names or self._spawn("epmd")  # or Erlang would start one that outlives the run
        self._server = self._spawn("rabbitmq-server")
        await eventually(self._answers, "RabbitMQ to start", 120)

    def kill(self):
        _kill_group(self._server)

    async def purge(self):
        async with await aio_pika.connect(self.url) as connection:
            channel = await connection.channel()
            for lane in Lane:
                await (await channel.get_queue(queue_name(lane))).purge()

    def __exit__(self, *_error):
        _kill_group(self._server)
        _kill_group(self._names)

    async def _answers(self):
        with contextlib.suppress(*BROKER_ERRORS):
            # One that `aio_pika.connect` fails to make is never closed, and warns when it is collected.
            async with aio_pika.Connection(URL(self.url)) as connection:
                await connection.connect(timeout=5)
                return True

    def _spawn(self, program):
        if not (path := shutil.which(program, path=SEARCH_PATH)):
            raise SystemExit(f"`make chaos` needs RabbitMQ to be installed: {program} was not found.")
        with (self._folder / "output.log").open("a") as output:
            return subprocess.Popen(
                [path], env=self._variables, cwd=self._folder, stdout=output, stderr=output, start_new_session=True
            )


def _kill_group(process):
    if process and process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
