"""Properties of CloudFormation's that Heat declares only to refuse them by name, as Stoker does."""

from collections.abc import Iterable

from stoker.schemas.properties import Property, Schema, ValueType


def no_counterpart(kind: ValueType) -> Property:
    return Property(kind, "Refused, as in Heat.", support="unsupported")


def unsupported(schema: Schema, values: object) -> Iterable[str]:
    for name, declared in schema.items():
        if declared.support == "unsupported" and isinstance(values, dict) and name in values:
            yield f"Property {name} not implemented yet"
