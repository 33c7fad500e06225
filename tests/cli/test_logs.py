import json
import sys

from tests.support.processes import run

PROGRAM = """
import logging, structlog
from stoker.cli.logs import configure_logging

configure_logging("info")
structlog.contextvars.bind_contextvars(stack="web")
structlog.get_logger().debug("too fine")
logging.getLogger("library").info("a request's body")
logging.getLogger("library").warning("careful, %s", "now")
try:
    password = "hunter" + "2"
    raise ValueError("broken")
except ValueError:
    structlog.get_logger().exception("it failed", resource="server")
"""


async def test_away_from_a_terminal_each_record_is_a_line_of_json_with_its_context_and_no_local_variables():
    output = (await run(sys.executable, "-c", PROGRAM)).stderr
    library, own = map(json.loads, output.splitlines())
    assert library.items() >= {"event": "careful, now", "level": "warning", "logger": "library", "stack": "web"}.items()
    assert own.items() >= {"event": "it failed", "level": "error", "stack": "web", "resource": "server"}.items()
    assert own["exception"].endswith("ValueError: broken")
    assert "hunter2" not in output
