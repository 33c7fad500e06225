"""Between records and rows. A row's columns are its record's fields, in order."""

from dataclasses import fields
from operator import attrgetter
from typing import Any, TypeAlias

from asyncpg import Record
from pydantic import TypeAdapter

from stoker.engine.store.vault import Vault
from stoker.schemas.records import Flag, Incarnation, Stack, State
from stoker.schemas.status import Action, Status
from stoker.schemas.work import Event, Fate, Task, TaskKind

Row: TypeAlias = tuple[Any, ...]

LONGEST_TEXT = 4000

_STATE = TypeAdapter(State)
_stack_fields = attrgetter(*(each.name for each in fields(Stack)))
_task_fields = attrgetter(*(each.name for each in fields(Task)))
_clear_fields = attrgetter(*(each.name for each in fields(Incarnation) if each.name != "state"))
_PAYLOAD = [each.name for each in fields(Task)].index("payload")


def clean(text: str) -> str:
    """Text that Postgres accepts and a person can read, whatever a user or the cloud sent."""
    if len(text) > LONGEST_TEXT:
        text = text[: LONGEST_TEXT - 1] + "…"
    return text.encode(errors="replace").decode().replace("\0", "\N{REPLACEMENT CHARACTER}")


def stack_of(record: Record) -> Stack:
    stack = Stack(*record)
    stack.action, stack.status, stack.flags = Action(stack.action), Status(stack.status), set(map(Flag, stack.flags))
    return stack


def stack_row(stack: Stack) -> Row:
    row: Row = _stack_fields(stack)
    return row


def incarnation_of(vault: Vault, record: Record) -> Incarnation:
    row = Incarnation(*record)
    sealed = record["state"]
    row.action, row.status = Action(row.action), Status(row.status)
    row.state = _STATE.validator.validate_json(vault.decrypt(sealed)) if sealed else State()
    return row


def incarnation_row(vault: Vault, row: Incarnation) -> Row:
    return *_clear_fields(row), vault.encrypt(_STATE.serializer.to_json(row.state, exclude_defaults=True))


def task_of(vault: Vault, record: Record) -> Task:
    task = Task(*record)
    task.kind, task.fate = TaskKind(task.kind), task.fate and Fate(task.fate)
    task.payload = task.payload and vault.open(task.payload)
    return task


def task_row(vault: Vault, task: Task) -> Row:
    row: Row = _task_fields(task)
    return row if task.payload is None else (*row[:_PAYLOAD], vault.seal(task.payload), *row[_PAYLOAD + 1 :])


def event_row(vault: Vault, root_id: str, stack_id: str, event: Event) -> Row:
    properties = vault.seal(event.properties) if event.properties else None
    what = event.name, event.type, event.physical_id, event.action, event.status, event.reason
    return root_id, stack_id, *what, properties
