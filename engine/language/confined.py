"""Runs what a template can make arbitrarily costly, yaql and regular expressions, in a process that may die of it.

The process starts on first use and ends with its parent. The kernel kills it when one job has used its share of
processor time, so a busy machine does not turn a sound expression into a failure.
"""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache

from stoker.engine.language import confined_jobs
from stoker.engine.language.faults import OVER_LIMIT, Fault
from stoker.schemas.values import Json

_lock = threading.Lock()


@cache
def _process() -> subprocess.Popen[bytes]:
    pipe, command = subprocess.PIPE, [sys.executable, "-P", confined_jobs.__file__]
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True)


def run(job: str, *arguments: Json) -> Json:
    request = json.dumps([job, arguments]).encode() + b"\n"
    with _lock:
        if _process().poll() is not None:
            _process.cache_clear()
        process, reply = _process(), b""
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(request)
            process.stdin.flush()
            reply = process.stdout.readline()
        if not reply.endswith(b"\n"):
            process.communicate()
            limits = f"{confined_jobs.CPU_SECONDS} s of processor time or {confined_jobs.MEMORY_BYTES >> 20} MiB"
            raise Fault(f"The expression needs more than {limits}.", kind=OVER_LIMIT)
    succeeded, result = json.loads(reply)
    if not succeeded:
        raise Fault("Bad expression: {}.", result)
    return result
