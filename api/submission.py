"""From the body of a request to the goal and the options that the engine takes."""

import asyncio
import json
import uuid
from urllib.parse import quote

from stoker.api.call import Call
from stoker.api.fields import Creation, Documents, Operation, Patch
from stoker.api.remote import fetch_linked
from stoker.api.replies import BadRequest
from stoker.engine.language import Blueprint, make_goal, read_site
from stoker.engine.requests.operations import Options
from stoker.engine.review.validation import validate
from stoker.resources.cloud.fetch import fetch
from stoker.resources.outcomes import Failed, Gone
from stoker.schemas.errors import NotFound, OverLimit
from stoker.schemas.goal import Goal, Identity
from stoker.schemas.records import Stack
from stoker.schemas.values import Json, JsonMap


def name_of(body: Creation) -> str:
    if not body.stack_name:
        raise BadRequest("No stack name specified")
    if body.converge is not None:
        raise BadRequest("The converge flag is only supported in a stack update, or its preview.")
    return body.stack_name


def options_of(call: Call, body: Operation, stack: Stack | None = None) -> Options:
    """A stack keeps its time-out and its rollback setting until it is given others. Only a PATCH keeps its tags."""
    timeout_mins, disable_rollback, tags = body.timeout_mins, body.disable_rollback, body.tags
    if stack:
        timeout_mins = timeout_mins or stack.timeout_mins
        disable_rollback = stack.disable_rollback if disable_rollback is None else disable_rollback
        tags = stack.tags if tags is None and isinstance(body, Patch) else tags
    return Options(
        timeout_mins=timeout_mins or None,
        disable_rollback=disable_rollback is not False,
        tags=tuple(dict.fromkeys(tags or ())),
        converge=bool(body.converge),
        permit=call.permit_type,
        username=call.caller.username,
    )


async def goal_of(call: Call, body: Documents, base: Goal | None = None) -> Goal:
    """`base` is the stack's goal, in a PATCH."""
    template, files = await _template(call, body, base), body.files
    if body.files_container:
        files = await _stored_files(call, body.files_container) | files

    def make() -> Goal:
        return make_goal(
            template,
            environment=body.environment,
            environment_files=body.environment_files,
            files=files,
            parameters=body.parameters,
            site=read_site(call.engine.settings.environment_dir),
            base=base,
            clear=body.clear_parameters if isinstance(body, Patch) else (),
        )

    goal = await asyncio.to_thread(make)  # however small: it may have to wait for a pattern or for yaql
    if linked := await fetch_linked(call, goal):
        files = files | linked
        goal = await asyncio.to_thread(make)
    return goal


async def next_goal(call: Call, stack: Stack, body: Operation) -> Goal:
    """A PATCH adds to the stack's goal, and a PUT replaces it."""
    return await goal_of(call, body, (await call.reader.blueprint(stack)).goal if isinstance(body, Patch) else None)


async def validated(call: Call, body: Documents, ignore_missing_services: bool = False) -> Blueprint:
    """The documents alone, with no stack and perhaps without values."""
    return await validate(
        await goal_of(call, body),
        Identity(call.project, "validation", str(uuid.uuid4())),
        call.engine.settings,
        call.cloud,
        template_only=True,
        ignore_missing_services=ignore_missing_services,
        permit=call.permit_type,
    )


async def _template(call: Call, body: Documents, base: Goal | None) -> Json:
    if body.template is not None:
        return body.template
    if body.template_url:
        try:
            return await fetch(body.template_url, call.engine.settings)
        except Failed as error:
            raise BadRequest(f"Could not retrieve template: {error}") from error
    if base is None:
        raise BadRequest("No template specified")
    return None


async def _stored_files(call: Call, container: str) -> JsonMap:
    """Every object of a container in the caller's object store."""
    cloud, place = call.cloud, "/" + quote(container, safe="")
    listed: list[JsonMap] = []
    try:
        while page := await cloud.get(
            "object-store", place, query={"format": "json", "marker": listed[-1]["name"] if listed else None}
        ):
            listed += page
            if sum(each["bytes"] + len(each["name"]) for each in listed) > call.engine.settings.max_request_bytes:
                raise OverLimit(f"Request limit exceeded: {container} holds more than STOKER_MAX_REQUEST_BYTES.")
        files = {each["name"]: await cloud.get("object-store", f"{place}/{quote(each['name'])}") for each in listed}
    except Gone as error:
        raise NotFound(f"Could not fetch files from container {container}: {error}", "NotFound") from error
    return {name: text if isinstance(text, str) else json.dumps(text) if text else "" for name, text in files.items()}
