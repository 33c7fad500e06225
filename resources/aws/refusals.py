"""Properties that CloudFormation has and OpenStack has not. They are declared, so as to be refused by name."""

from collections.abc import Iterable

from stoker.schemas.properties import Property, Schema, ValueType


def no_counterpart(kind: ValueType) -> Property:
    return Property(kind, "OpenStack has no counterpart, so it is refused.", support="unsupported")


def unsupported(schema: Schema, values: object) -> Iterable[str]:
    for name, declared in schema.items():
        if declared.support == "unsupported" and isinstance(values, dict) and name in values:
            yield f"Property {name} not implemented yet"
