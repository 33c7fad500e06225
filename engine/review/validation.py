"""Refuses a goal before anything is created, with all that is wrong with it."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import replace

from stoker.engine.language import Blueprint, scrub
from stoker.engine.language.faults import Fault, suggest
from stoker.engine.language.formats import FORMATS
from stoker.engine.language.goals import asks_for_zones
from stoker.engine.language.inputs import ZONES
from stoker.engine.planning.desired import Desired
from stoker.engine.planning.inheritance import handed_down
from stoker.engine.review.survey import Level, Place, Survey
from stoker.resources import lookups
from stoker.resources.cloud import Cloud
from stoker.resources.outcomes import Failed, Transient
from stoker.schemas.errors import Invalid, Problem, Refusal
from stoker.schemas.goal import Document, Goal, Identity
from stoker.schemas.settings import Settings


async def validate(
    goal: Goal,
    identity: Identity,
    settings: Settings,
    cloud: Cloud,
    *,
    previous: Blueprint | None = None,
    template_only: bool = False,
    ignore_missing_services: bool = False,
    adopting: bool = False,
    permit: Callable[[str], None] | None = None,
    cut_off: Callable[[], Awaitable[str | None]] | None = None,
) -> Blueprint:
    """Store the `goal` of the result: it also holds what the templates needed to know of the cloud.

    `cut_off` says why guests cannot reach Stoker, if they cannot.
    """
    survey = Survey(settings, template_only, permit, adopting)
    if not template_only and asks_for_zones(goal) and await cloud.has("compute"):
        goal = await _with_zones(goal, cloud)

    def walk() -> Blueprint:
        blueprint = Blueprint(goal, identity, partial=template_only)
        survey.visit(Level(blueprint))
        return blueprint

    blueprint = await asyncio.to_thread(walk)  # however small: nested stacks, patterns and yaql may take long
    problems = survey.problems
    if previous:
        problems += _changed_immutables(blueprint, previous)
    missing = [service for service in survey.services if not ignore_missing_services and not await cloud.has(service)]
    for service in missing:
        kind, place = survey.services[service]
        cause = f'The Resource Type ({kind}) is not available: the cloud has no "{service}" service.'
        problems.insert(0, place.problem(Fault(cause, kind="ResourceTypeUnavailable")))
    if survey.names and not missing:
        known = await asyncio.to_thread(_names_in, previous, settings) if previous else ()
        checks = (_look_up(cloud, *name, place) for name, place in survey.names.items() if name not in known)
        problems += filter(None, await asyncio.gather(*checks))
    if survey.awaits_guest and cut_off and (why := await cut_off()):
        problems.append(survey.awaits_guest.problem(Fault(why)))
    if survey.examined and not problems:
        problems += filter(None, await asyncio.gather(*(_examine(cloud, *each) for each in survey.examined)))
    if problems:
        raise Invalid(dict.fromkeys(problems))
    return blueprint


async def _examine(cloud: Cloud, desired: Desired, level: Level) -> Problem | None:
    try:
        await desired.handler.examine(cloud, desired.properties, handed_down(level.blueprint, desired.name))
    except Transient:
        return None  # it is asked again, with patience, when the resource runs
    except Failed as error:
        return level.place(Problem(scrub(str(error), [*desired.secrets, *level.blueprint.secrets])))
    return None


async def _with_zones(goal: Goal, cloud: Cloud) -> Goal:
    """Asking once, and keeping the answer with the goal, lets the language stay pure."""
    try:
        listed = (await cloud.get("compute", "/os-availability-zone"))["availabilityZoneInfo"]
    except Failed as error:
        raise Invalid([Problem(f"Could not list the availability zones: {error}")]) from error
    return replace(goal, environment=Document(goal.environment.data | {ZONES: [zone["zoneName"] for zone in listed]}))


def _changed_immutables(blueprint: Blueprint, previous: Blueprint) -> list[Problem]:
    changed = [
        name
        for name, parameter in previous.template.parameters.items()
        if parameter.immutable and name in blueprint.values and blueprint.values[name][0] != previous.values[name][0]
    ]
    cause = f"The following parameters are immutable and may not be updated: {', '.join(changed)}"
    return [Problem(cause, kind="ImmutableParameterModified")] if changed else []


def _names_in(previous: Blueprint, settings: Settings) -> Collection[tuple[str, str]]:
    """What a stack already names need not exist any more: an image may be retired while its servers run."""
    survey = Survey(settings)
    with suppress(Refusal):
        survey.visit(Level(previous))
    return survey.names


async def _look_up(cloud: Cloud, kind: str, value: str, place: Place) -> Problem | None:
    if not lookups.is_lookup(kind):
        if place.path[0] in ("resources", "Resources"):
            return None  # the type's own service will judge it
        return place.problem(Fault(f'Custom constraint "{kind}" not found.{suggest(kind, FORMATS)}'))
    try:
        await lookups.verify(cloud, kind, value)
    except Transient:
        return None  # it is asked again, with patience, when the resource runs
    except Failed as error:
        return place.problem(
            Fault(f"Error validating value {{}}: {f'no single {kind} has it' if place.hidden else error}", value)
        )
    return None
