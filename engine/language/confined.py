"""Runs what a template can make arbitrarily costly, yaql and regular expressions, in a process that may die of it.

The process starts on first use and ends with its parent. The kernel kills it when one job has used its share of
processor time, so a busy machine does not turn a sound expression into a failure.
"""

import hashlib
import json
import re
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache

from cachetools import LRUCache

from stoker.engine.language import confined_jobs
from stoker.engine.language.faults import OVER_LIMIT, Fault
from stoker.schemas.values import Json

REMEMBERED_BYTES = 4 * 2**20
_VARYING = re.compile(r"\b(random|now|localtz|datetime|call)_*\(")  # the last can name any of the others

_lock, _replies_lock = threading.Lock(), threading.Lock()
_replies: LRUCache[tuple[str, bytes], bytes] = LRUCache(REMEMBERED_BYTES, lambda reply: len(reply) + 300)


@cache
def _process() -> subprocess.Popen[bytes]:
    pipe, command = subprocess.PIPE, [sys.executable, "-P", confined_jobs.__file__]
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True)


def run(job: str, *arguments: Json) -> Json:
    return _result(_ask(_request(job, *arguments)))


def yaql(project: str, expression: str, data: Json) -> Json:
    """An evaluation takes milliseconds, and is repeated by validation, updates, members of a group and each read.

    Answers are remembered by project, since a quick one would tell what another project has asked.
    """
    request = _request("yaql", expression, data)
    key = project, hashlib.sha256(request).digest()
    with _replies_lock:
        known = _replies.get(key)
    result = _result(reply := known or _ask(request))
    if not known and len(reply) < REMEMBERED_BYTES // 4 and not _VARYING.search(expression):
        with _replies_lock:
            _replies[key] = reply
    return result


def _request(job: str, *arguments: Json) -> bytes:
    return json.dumps([job, arguments]).encode() + b"\n"


def _ask(request: bytes) -> bytes:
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
    return reply


def _result(reply: bytes) -> Json:
    succeeded, result = json.loads(reply)
    if not succeeded:
        raise Fault("Bad expression: {}.", result)
    return result
