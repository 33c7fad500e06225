"""The language as the API shows it."""

from collections.abc import Collection, Mapping

from stoker.engine.language.blueprint import Blueprint
from stoker.engine.language.environments import parameter_defaults
from stoker.engine.language.faults import Fault
from stoker.engine.language.goals import template_file
from stoker.engine.language.parameters import CFN_TYPES, Constraint, Parameter
from stoker.engine.language.registry import is_template_file
from stoker.engine.language.template import compiled
from stoker.engine.language.versions import VERSIONS
from stoker.schemas.errors import Invalid, NotFound
from stoker.schemas.goal import Goal
from stoker.schemas.values import MASK, Json, JsonMap, is_known

TYPE_NAMES = {hot: cfn for cfn, hot in CFN_TYPES.items()}
RULE_NAMES = {
    "length": {"min": "MinLength", "max": "MaxLength"},
    "range": {"min": "MinValue", "max": "MaxValue"},
    "modulo": {"step": "Step", "offset": "Offset"},
}


def template_versions() -> list[JsonMap]:
    return [
        {
            "version": f"{version.key}.{version.date}",
            "type": "hot" if version.hot else "cfn",
            "aliases": [f"{version.key}.{version.alias}"] if version.alias else [],
        }
        for (_, name), version in sorted(VERSIONS.items())
        if name == version.date
    ]


def template_functions(name: str, with_conditions: bool = False) -> list[JsonMap]:
    key, _, date = name.partition(".")
    if (key, date) not in VERSIONS:
        raise NotFound(f"Template with version {name} not found.", "NotFound")
    version = VERSIONS[key, date]
    functions = {**version.functions, **(version.own_conditions if with_conditions else {})}
    return [
        {"functions": name, "description": function.description}
        for name, function in functions.items()
        if function.form != "refused"
    ]


def shown_environment(blueprint: Blueprint) -> JsonMap:
    """The user's environment. A default is masked if any template of the tree hides a parameter of its name."""
    goal, data = blueprint.goal, blueprint.goal.environment.data
    hidden = {name for name, value in blueprint.values.items() if value.hidden}
    defaults = data.get("parameter_defaults", {})
    marked = data.get("encrypted_param_names", [])
    return {
        "parameters": _masked(goal.parameters, hidden),
        "parameter_defaults": _masked(defaults, {*hidden, *marked, *_hidden_in_files(goal)}) if defaults else {},
        "resource_registry": {"resources": {}} | data.get("resource_registry", {}),
        "encrypted_param_names": marked,
        "event_sinks": data.get("event_sinks", []),
    }


def _masked(values: Mapping[str, Json], hidden: Collection[str]) -> JsonMap:
    return {name: MASK if name in hidden else value for name, value in values.items()}


def _hidden_in_files(goal: Goal) -> set[str]:
    if "hidden" not in goal.files.derived:
        names = set()
        for file in filter(is_template_file, goal.files.data):
            try:
                declared = compiled(template_file(goal, file)).parameters
            except (Invalid, Fault):
                continue  # it is some other YAML, such as an environment
            names |= {name for name, parameter in declared.items() if parameter.hidden}
        goal.files.derived["hidden"] = names
    return set(goal.files.derived["hidden"])


def describe_template(blueprint: Blueprint) -> JsonMap:
    """The description, parameters and parameter groups, in the form of POST /validate."""
    goal, template = blueprint.goal, blueprint.template
    defaults = parameter_defaults(goal.environment)
    described = {}
    for name, parameter in template.parameters.items():
        entry = described[name] = _describe_parameter(name, parameter)
        default, given = defaults.get(name), goal.parameters.get(name)
        if default is not None or parameter.default is not None:
            entry["Default"] = parameter.default if default is None else default
        if given and is_known(given):
            entry["Value"] = MASK if blueprint.values[name].hidden else given
    groups = goal.template.data.get("parameter_groups")
    return {"Description": template.description, "Parameters": described} | (
        {"ParameterGroups": groups} if groups else {}
    )


def _describe_parameter(name: str, parameter: Parameter) -> JsonMap:
    entry = {
        "Type": TYPE_NAMES[parameter.type],
        "Description": parameter.description or "",
        "NoEcho": str(parameter.hidden).lower(),
        "Label": parameter.label or name,
    }
    if parameter.tags:
        entry["Tags"] = parameter.tags
    for constraint in parameter.constraints:
        entry |= _describe_constraint(constraint)
    if descriptions := [each.description for each in parameter.constraints if each.description]:
        entry["ConstraintDescription"] = " ".join(descriptions)
    return entry


def _describe_constraint(constraint: Constraint) -> JsonMap:
    if constraint.kind in RULE_NAMES:
        return {RULE_NAMES[constraint.kind][key]: number for key, number in constraint.rule.items()}
    return {constraint.kind.title().replace("_", ""): constraint.rule}
