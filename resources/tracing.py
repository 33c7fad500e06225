"""Spans for OpenTelemetry. Until `start` is called they cost next to nothing, and nothing of it is imported."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from stoker.schemas.errors import Unavailable

if TYPE_CHECKING:
    from opentelemetry.trace import Span, Tracer

_tracer: "Tracer | None" = None
_NO_SPAN = nullcontext()


def start() -> Callable[[], None]:
    """Export by OTLP over HTTP, as the OTEL_* variables say. Gives the function that flushes and stops."""
    global _tracer
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError as error:
        raise Unavailable("STOKER_TRACING needs Stoker to be installed with its `otel` extra") from error
    provider = TracerProvider(resource=Resource({"service.name": "stoker"}).merge(OTELResourceDetector().detect()))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    _tracer = provider.get_tracer("stoker")

    def stop() -> None:
        global _tracer
        _tracer = None
        provider.shutdown()

    return stop


def span(name: str, parent: Mapping[str, str]) -> "AbstractContextManager[Span | None]":
    """Below the span that the headers in `parent` name. If they name none, it starts a trace."""
    if _tracer is None:
        return _NO_SPAN
    from opentelemetry.propagate import extract

    # The text of an error may quote a hidden value.
    return _tracer.start_as_current_span(name, extract(parent), record_exception=False, set_status_on_exception=False)


def child(name: str) -> "AbstractContextManager[Span | None]":
    """Below the current span. Outside any there is none, so reads and chores start no traces."""
    return span(name, parent) if (parent := headers()) else _NO_SPAN


def headers() -> dict[str, str]:
    """Those that name the current span. A caller's baggage is not passed on."""
    found: dict[str, str] = {}
    if _tracer is not None:
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(found)
    return found
