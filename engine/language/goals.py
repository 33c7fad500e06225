"""Makes a goal from the fields of a request, and finds the templates among a goal's files."""

from collections.abc import Collection, Sequence

from stoker.engine.language.environments import SECTIONS, merge_environments, parse_environment
from stoker.engine.language.faults import Fault, suggest
from stoker.engine.language.reading import parse_template
from stoker.engine.language.registry import SITE
from stoker.engine.language.template import compiled
from stoker.schemas.errors import Invalid, Problem
from stoker.schemas.goal import Document, Goal
from stoker.schemas.values import Json, JsonMap


def make_goal(
    template: str | JsonMap | Document | None,
    *,
    environment: str | JsonMap | None = None,
    environment_files: Sequence[str] | None = None,
    files: JsonMap | None = None,
    parameters: JsonMap | None = None,
    site: Sequence[JsonMap] = (),
    base: Goal | None = None,
    clear: Collection[str] = (),
) -> Goal:
    """`base` is the goal that a PATCH adds to, and `clear` names those of its parameters to forget."""
    if template is None:
        if base is None:
            raise Invalid([Problem("No template specified.")])
        template = base.template
    document = template if isinstance(template, Document) else parse_template(template)
    declared = compiled(document).parameters
    all_files = base.files if base and not files else Document({**(base.files.data if base else {}), **(files or {})})

    if environment_files:
        if missing := [name for name in environment_files if name not in all_files.data]:
            raise Invalid(Problem(f'The environment file {name} is not among the "files".') for name in missing)
        layers = [parse_environment(all_files.data[name], name) for name in environment_files]
    else:
        layers = [parse_environment(environment)] if environment else []
    merged, given = merge_environments(layers, declared, site)
    if base:
        # A PATCH replaces what the stack has: a merge strategy would add to it again each time.
        kept = {key: section for key, section in base.environment.data.items() if key in SECTIONS}
        merged, _ = merge_environments([Document(kept), merged, *map(_registry_only, layers)], {}, site)
        given = {
            name: value for name, value in base.parameters.items() if name in declared and name not in clear
        } | given
    return Goal(document, merged, all_files, given | (parameters or {}))


def _registry_only(environment: Document) -> Document:
    """Its nulls take away entries of the stack's registry too."""
    return Document({"resource_registry": environment.data.get("resource_registry")})


def template_file(goal: Goal, name: str) -> Document:
    """One document for each file, however many stacks are made from it."""
    holder, text = goal.files, goal.files.data.get(name)
    if text is None:
        holder, text = goal.environment, _site_files(goal).get(name)
    if text is None:
        raise Fault(
            f'Could not fetch the template "{name}": it is not among the "files".{suggest(name, goal.files.data)}'
        )
    key = ("template", name)
    if key not in holder.derived:
        holder.derived[key] = parse_template(text, name)
    document: Document = holder.derived[key]
    return document


def asks_for_zones(goal: Goal) -> bool:
    """Whether a template of the tree may need the availability zones."""
    function = compiled(goal.template).version.functions["Fn::GetAZs"]
    texts = [*goal.files.data.values(), goal.template.data if function.form != "refused" else ""]
    return any("Fn::GetAZs" in str(text) for text in texts)


def _site_files(goal: Goal) -> Json:
    return goal.environment.data.get(SITE, {}).get("files", {})
