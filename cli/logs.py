"""Structured logs on standard error: coloured lines on a terminal, one JSON object a line anywhere else.

Code logs through `structlog.get_logger()`, and binds the request, stack and resource with `structlog.contextvars`.
Libraries' records take the same path, so they carry those too.
"""

import logging
import sys

import structlog
from structlog.typing import Processor

# These log a traceback for each broken connection, which the queue reports itself in one line.
_SILENCED = ("aio_pika", "aiormq")


def configure_logging(level: str = "info") -> None:
    terminal = sys.stderr.isatty()
    context: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("%H:%M:%S" if terminal else "iso", utc=not terminal),
        structlog.processors.format_exc_info,  # plain text: richer tracebacks show local variables, and so secrets
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if terminal
        else structlog.processors.JSONRenderer(default=str),
    ]
    structlog.configure(
        processors=context,
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )

    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.stdlib.add_logger_name,
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                *context,
            ]
        )
    )
    # Libraries stay at warnings whatever the level: below that, some log request bodies and tokens.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in _SILENCED:
        logging.getLogger(name).setLevel(logging.CRITICAL)
