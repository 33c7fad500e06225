"""Each template version: its functions, the shape of their arguments, and how it spells its keys."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from stoker.engine.language import confined, functions, inputs
from stoker.engine.language.expressions import GET_RESOURCE, Expression, Function, Node, written
from stoker.engine.language.faults import Fault, suggest
from stoker.schemas.values import JsonMap

Check = Callable[[Expression], None]
MANY = 2**31
SPLIT = "[delimiter, string] or [delimiter, string, index]"


def listed(least: int, most: int, usage: str) -> Check:
    def check(args: Expression) -> None:
        if not (isinstance(args, list) and least <= len(args) <= most):
            raise Fault(f"The arguments must have the form {usage}.")

    return check


def mapped(*keys: str) -> Check:
    def check(args: Expression) -> None:
        if not isinstance(args, dict) or not args.keys() >= set(keys):
            raise Fault(f"The argument must be a map with {' and '.join(keys)}.")

    return check


def one_of(choices: Collection[str]) -> Check:
    def check(args: Expression) -> None:
        if not isinstance(args, str) or args not in choices:
            raise Fault(f"The argument must be one of {', '.join(choices)}.")

    return check


def refused(why: str) -> Function:
    def check(args: Expression) -> None:
        raise Fault(why)

    return Function("", check=check, form="refused")


def _check_repeat(args: Expression, zips: bool = False) -> None:
    mapped("for_each", "template")(args)
    _expect_map(args["for_each"], "for_each")
    if zips and not isinstance(args.get("permutations", True), bool):
        raise Fault("permutations must be true or false.")


def _check_yaql(args: Expression) -> None:
    mapped("expression")(args)
    if args.keys() - {"expression", "data"}:
        raise Fault('It takes only "expression" and "data".')
    if not isinstance(args["expression"], Node):
        confined.run("check_yaql", functions.expect(args["expression"], str, "The expression"))


def _check_url(args: Expression) -> None:
    if not isinstance(args, dict):
        raise Fault("The argument must be a map.")
    stand_ins: JsonMap = {"port": 1, "query": {}}
    functions.check_url({key: stand_ins.get(key, "") if isinstance(part, Node) else part for key, part in args.items()})


def _check_split(args: Expression) -> None:
    if isinstance(args, str | dict):
        raise Fault(f"The arguments must have the form {SPLIT}.")


def _check_replace(args: Expression) -> None:
    mapped("template", "params")(args)
    _expect_map(args["params"], "params")


def _check_cfn_replace(args: Expression) -> None:
    listed(2, 2, "[params, string]")(args)
    _expect_map(args[0], "The params")


def _expect_map(expression: Expression, what: str) -> None:
    """Or a function, which may give one."""
    if not isinstance(written(expression), dict | Node):
        raise Fault(f"{what} must be a map.")


def _check_ref(args: Expression) -> None:
    if isinstance(args, list | dict | Node):
        raise Fault("The argument must be a name.")


def _check_operand(args: Expression) -> None:
    if isinstance(args, list) or not (args or args is False):
        raise Fault("It takes one condition.")


def _replacing(description: str, **options: Any) -> Function:
    return Function(description, partial(functions.replace, **options), _check_replace)


GET_PARAM = Function("Gives a parameter's value, or a part of it.", inputs.get_param)
JOIN = Function("Joins a list of strings.", functions.join, listed(2, 2, "[delimiter, list]"))
GET_ATTR = Function(
    "Gives an attribute of a resource, or a part of it.",
    inputs.get_attr,
    listed(2, MANY, "[resource, attribute, key, ...]"),
    "attribute",
    recheck=listed(1, MANY, "[resource, attribute, key, ...]"),
)
FACADE = Function("Gives the metadata or a policy of the resource that owns this stack.", inputs.resource_facade)
REPLACE = "Puts values in the place of placeholders in a string."
REPEAT = Function("Fills in a template once for each item of some lists.", functions.repeat, _check_repeat)
IF = Function("Chooses a value by a condition.", check=listed(3, 3, "[condition, if true, if false]"), form="if")
YAQL = Function("Evaluates a yaql expression on some data.", functions.yaql, _check_yaql)
CONTAINS = Function("Tells whether a list holds a value.", functions.contains, listed(2, 2, "[value, list]"))
EQUALS = Function("Tells whether two values are equal.", functions.equals, listed(2, 2, "[value, value]"))
NOT = Function("Gives the opposite of a condition.", check=_check_operand, form="not")
AND = Function("Tells whether all conditions hold.", check=listed(2, MANY, "[condition, condition, ...]"), form="and")
OR = replace(AND, description="Tells whether any condition holds.", form="or")
FIND_IN_MAP = Function("Looks a value up in the mappings.", inputs.find_in_map, listed(3, 3, "[mapping, key, key]"))

BORROWED = {  # what HOT took over from CloudFormation at first
    "Ref": Function("Gives a parameter's value or a resource's id.", inputs.get_param, _check_ref, "ref"),
    "Fn::GetAZs": Function("Lists the availability zones.", inputs.get_zones),
    "Fn::Select": Function("Picks an item of a list or a map.", functions.select, listed(2, 2, "[index, collection]")),
    "Fn::Join": JOIN,
    "Fn::Split": Function("Splits a string.", functions.split, listed(2, 2, "[delimiter, string]")),
    "Fn::Replace": Function(REPLACE, functions.replace, _check_cfn_replace),
    "Fn::Base64": Function("Marks a string as user data.", functions.base64),
    "Fn::MemberListToMap": Function(
        "Turns a list of numbered fields into a map.", functions.member_list_to_map, listed(3, 3, "[key, value, list]")
    ),
    "Fn::ResourceFacade": replace(FACADE, check=one_of(inputs.FACADE)),
}


@dataclass(frozen=True)
class Version:
    key: str  # the section that names it
    date: str
    alias: str | None
    functions: Mapping[str, Function]
    own_conditions: Mapping[str, Function]
    spelling: Mapping[str, str]  # of every key that it has, by HOT's name for that key
    condition_functions: Mapping[str, Function] = field(init=False)

    def __post_init__(self) -> None:
        # In a condition, the name of a dropped function is a key like any other.
        current = [name for name, function in self.functions.items() if function is not DROPPED]
        barred = dict.fromkeys(current, refused("This function cannot be used in a condition."))
        object.__setattr__(self, "condition_functions", barred | dict(self.own_conditions))

    @property
    def hot(self) -> bool:
        return self.key == HOT

    def spelt(self, *keys: str) -> list[str]:
        return [self.spelling[key] for key in keys if key in self.spelling]


HOT = "heat_template_version"
KEYS = [
    *("description", "parameters", "resources", "outputs", "value"),
    *("type", "properties", "metadata", "depends_on", "deletion_policy", "update_policy"),
]
DROPPED = refused("This version of the template language no longer has this function.")

# Each row adds to those before it: date, alias, functions, functions of conditions, keys.
HOT_HISTORY: list[tuple[str, str | None, dict[str, Function], dict[str, Function], list[str]]] = [
    ("2013-05-23", None, {
        **BORROWED,
        "get_param": GET_PARAM,
        "get_resource": GET_RESOURCE,
        "get_attr": replace(GET_ATTR, apply=inputs.get_attr_then_select),
        "get_file": Function("A function for including a file inline.", inputs.get_file),  # clients match on it
        "list_join": JOIN,
        "str_replace": _replacing(REPLACE),
        "resource_facade": replace(FACADE, check=one_of(list(inputs.FACADE.values()))),
    }, {}, [*KEYS, "parameter_groups"]),
    ("2014-10-16", None, {**dict.fromkeys(BORROWED.keys() - {"Fn::Select"}, DROPPED), "get_attr": GET_ATTR}, {}, []),
    ("2015-04-30", None, {
        "repeat": REPEAT,
        "digest": Function("Hashes a string.", functions.digest, recheck=listed(2, 2, "[algorithm, string]")),
    }, {}, []),
    ("2015-10-15", None, {
        "Fn::Select": DROPPED,
        "get_attr": replace(GET_ATTR, check=listed(1, MANY, "[resource, attribute, key, ...]")),
        "list_join": Function("Joins lists into a string.", functions.join_lists, listed(2, MANY, "[delimiter, list]")),
        "str_replace": _replacing(REPLACE, as_json=True),
        "str_split": Function(
            "Splits a string, and may pick one part.",
            functions.split_and_pick,
            _check_split,
            recheck=listed(2, MANY, SPLIT),
        ),
    }, {}, []),
    ("2016-04-08", None, {"map_merge": Function("Merges maps; later ones win.", functions.map_merge)}, {}, []),
    ("2016-10-14", "newton", {
        "if": IF,
        "yaql": YAQL,
        "repeat": replace(REPEAT, apply=partial(functions.repeat, over_maps=True)),
        "map_replace": Function(
            "Replaces keys and values of a map.", functions.map_replace, recheck=listed(2, 2, "[map, changes]")
        ),
    }, {"get_param": GET_PARAM, "equals": EQUALS, "not": NOT, "and": AND, "or": OR},
     ["conditions", "condition", "external_id"]),
    ("2017-02-24", "ocata", {
        "filter": Function("Removes values from a list.", functions.without, listed(2, 2, "[values, list]")),
        "str_replace_strict": _replacing(f"{REPLACE} Each must occur.", as_json=True, strict=True),
    }, {}, ["modulo"]),
    ("2017-09-01", "pike", {
        "contains": CONTAINS,
        "make_url": Function("Builds a URL from its parts.", functions.make_url, _check_url, recheck=_check_url),
        "list_concat": Function("Joins lists into one.", functions.list_concat),
        "list_concat_unique": Function("Joins lists into one without repeats.", functions.list_concat_unique),
        "repeat": replace(
            REPEAT, apply=partial(functions.repeat, over_maps=True, zips=True), check=partial(_check_repeat, zips=True)
        ),
        "str_replace_vstrict": _replacing(
            f"{REPLACE} Each must occur, and no value may be empty.", as_json=True, strict=True, filled=True
        ),
    }, {"yaql": YAQL, "contains": CONTAINS}, []),
    ("2018-03-02", "queens", {}, {}, ["tags"]),
    ("2018-08-31", "rocky", {}, {}, []),
    ("2021-04-16", "wallaby", {"if": replace(IF, check=listed(2, 3, "[condition, if true, if false]"))}, {}, []),
]  # fmt: skip


def _versions() -> list[Version]:
    known = [Version(HOT, "", None, {}, {}, {})]
    for date, alias, added, conditions, keys in HOT_HISTORY:
        last = known[-1]
        spelling = {**last.spelling, **{key: key for key in keys}}
        known.append(
            Version(HOT, date, alias, {**last.functions, **added}, {**last.own_conditions, **conditions}, spelling)
        )

    def capitalised(*more: str) -> dict[str, str]:
        return {key: key.title().replace("_", "") for key in (*KEYS, "mappings", *more)}

    get_attr = replace(GET_ATTR, check=listed(2, 2, "[resource, attribute]"))
    cfn = {**BORROWED, "Fn::GetAtt": get_attr, "Fn::FindInMap": FIND_IN_MAP}
    conditions = {
        "Ref": BORROWED["Ref"],
        "Fn::FindInMap": FIND_IN_MAP,
        "Fn::Equals": EQUALS,
        "Fn::And": AND,
        "Fn::Or": OR,
    }
    conditions["Fn::Not"] = replace(NOT, check=listed(1, 1, "[condition]"))
    return [
        *known[1:],
        Version("HeatTemplateFormatVersion", "2012-12-12", None, cfn, {}, capitalised()),
        Version(
            "AWSTemplateFormatVersion",
            "2010-09-09",
            None,
            {**cfn, "Fn::If": IF},
            conditions,
            capitalised("conditions", "condition"),
        ),
    ]


VERSIONS = {(each.key, name): each for each in _versions() for name in (each.date, each.alias) if name}
VERSION_KEYS = list(dict.fromkeys(key for key, _ in VERSIONS))


def version_of(template: JsonMap) -> Version:
    keys = [key for key in VERSION_KEYS if key in template]
    if not keys:
        near = next((f' "{key}" may be a misspelt "{HOT}".' for key in list(template)[:20] if suggest(key, [HOT])), "")
        hint = near or f' A template starts with a line such as "{HOT}: {HOT_HISTORY[-1][0]}".'
        raise Fault(f"Template format version not found.{hint}", kind="InvalidTemplateVersion")
    if len(keys) > 1:
        raise Fault(f"The template version is invalid: it has {' and '.join(keys)}.", kind="InvalidTemplateVersion")
    key, name = keys[0], str(template[keys[0]])
    if (key, name) not in VERSIONS:
        names = ", ".join(name for each, name in VERSIONS if each == key)
        cause = f"The template version is invalid: {{}} is not one of {names}."
        raise Fault(cause, name, kind="InvalidTemplateVersion", path=(key,))
    return VERSIONS[key, name]
