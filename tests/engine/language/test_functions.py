"""Each function's values and refusals. The expected values are Heat's."""

import time

import pytest

from stoker.engine.language import UNBUILT
from stoker.schemas.errors import Invalid
from stoker.schemas.values import UNKNOWN
from tests.support.language import NOTHING, Built, blueprint_of, evaluated, hot

PARAMETERS = {"tree": {"type": "json", "default": {"branch": ["leaf", {"bud": 1}]}}}
ABSENT = {"if": [False, "never"]}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ({"get_param": ["tree", "branch", "1", "bud"]}, 1),
        ({"get_param": ["tree", "branch", 7]}, ""),
        ({"get_param": "OS::stack_name"}, "stack"),
        ({"get_file": "motd"}, "hello"),
        ({"list_join": ["-", ["a", None], None, [{"z": 1, "a": 2}]]}, 'a--{"a": 2, "z": 1}'),
        ({"str_replace": {"template": "$v $vv", "params": {"$v": "$vv", "$vv": 2}}}, "$vv 2"),
        ({"str_replace": {"template": "a b c", "params": {"a": None, "b": True, "c": [1]}}}, " True [1]"),
        ({"str_split": [",", "a,b"]}, ["a", "b"]),
        ({"str_split": [",", "a,b", "-1", "ignored"]}, "b"),
        ({"str_split": [",", None]}, None),
        ({"digest": ["MD5", "a"]}, "0cc175b9c0f1b6a831c399e269772661"),
        ({"repeat": {"for_each": {"X": ["a", "b"], "Y": {"c": 0}}, "template": {"X": "Y"}}}, [{"a": "c"}, {"b": "c"}]),
        (
            {"repeat": {"for_each": {"X": ["a", "b"], "Y": ["c", "d"]}, "template": "XY", "permutations": False}},
            ["ac", "bd"],
        ),
        ({"map_merge": [{"a": 1, "b": 1}, None, {"b": 2}]}, {"a": 1, "b": 2}),
        ({"map_merge": ""}, {}),
        ({"map_replace": [{"a": "x", "b": []}, {"keys": {"a": "c"}, "values": {"x": 1}}]}, {"c": 1, "b": []}),
        ({"filter": [[[1], 2], [[1], 2, 3]]}, [3]),
        ({"list_concat": [[1], None, [1]]}, [1, 1]),
        ({"list_concat_unique": [[{"a": 1}, 2], [2, {"a": 1}, 3]]}, [{"a": 1}, 2, 3]),
        ({"contains": ["b", ["a", "b"]]}, True),
        (
            {"make_url": {"scheme": "https", "username": "a@b", "host": "::1", "port": 8, "query": {"q": "x y/z"}}},
            "https://a%40b@[::1]:8?q=x+y/z",
        ),
        ({"yaql": {"expression": "$.data.sum()", "data": [1, 2]}}, 3),
        ({"resource_facade": "deletion_policy"}, "Delete"),
        ({"if": [{"and": [True, {"not": {"equals": [1, 2]}}]}, "yes", "no"]}, "yes"),
        ({"if": [None, "yes", "no"]}, "yes"),
        ({"if": [True, "yes", {"list_join": "a mistake that is not chosen"}]}, "yes"),
        ([1, ABSENT, {"key": ABSENT}], [1, {}]),
        ({"filter": [ABSENT, ["kept"]]}, ["kept"]),
        ({"make_url": {"host": "h", "port": ABSENT}}, "//h"),
        ({"equals": [1, 1]}, {"equals": [1, 1]}),
        ({"get_param": "tree", "second": "key"}, {"get_param": "tree", "second": "key"}),
    ],
)
def test_a_function_gives(expression, expected):
    assert evaluated(expression, parameters=PARAMETERS, files={"motd": "hello"}) == expected


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ({"get_param": "three"}, r'\(three\) was not provided. Did you mean "tree"'),
        ({"get_file": "absent"}, "has no file"),
        ({"list_join": [",", [1]]}, "must be a string, not 1"),
        ({"list_join": ","}, r"must have the form \[delimiter, list\]"),
        ({"str_replace": {"template": "a", "params": ["a"]}}, "params must be a map"),
        ({"str_replace_strict": {"template": "a", "params": {"b": 1}}}, "lacks these params: 'b'"),
        ({"str_replace_vstrict": {"template": "a", "params": {"a": []}}}, "empty value"),
        ({"str_split": [",", "a", 1]}, "between 0 and 0"),
        ({"digest": ["sha265", "a"]}, "no algorithm"),
        ({"repeat": {"for_each": {"X": [1]}, "template": "X"}}, "must be a string"),
        ({"repeat": {"for_each": {"X": ["a"], "Y": []}, "template": "X", "permutations": False}}, "equally long"),
        ({"map_replace": [{"a": 1, "b": 2}, {"keys": {"a": "b"}}]}, "collides"),
        ({"make_url": {"port": 70000}}, "from 1 to 65535"),
        ({"make_url": {"get_param": "tree"}}, "must be a map"),
        ({"yaql": {"expression": "1 +"}}, "Bad expression"),
        ({"if": ["undefined", 1, 2]}, "Invalid condition 'undefined'"),
        ({"if": [{"get_file": "motd"}, 1, 2]}, "cannot be used in a condition"),
        ({"Fn::Join": [",", []]}, "no longer has this function"),
    ],
)
def test_a_function_refuses(expression, cause):
    with pytest.raises(Invalid, match=cause):
        evaluated(expression, parameters=PARAMETERS)


def test_a_function_of_a_later_version_is_plain_data():
    assert evaluated({"str_split": [",", "a,b"]}, "2015-04-30") == {"str_split": [",", "a,b"]}


def test_old_versions_do_not_write_json_into_strings():
    with pytest.raises(Invalid, match="Before version 2015-10-15"):
        evaluated({"str_replace": {"template": "a", "params": {"a": [1]}}}, "2015-04-30")


def test_only_the_latest_version_lets_an_if_leave_out_its_else():
    with pytest.raises(Invalid, match="must have the form"):
        evaluated(ABSENT, "rocky")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ({"Ref": "Size"}, 3),
        ({"Ref": "Thing"}, "id-of-Thing"),
        ({"Ref": "AWS::StackId"}, "arn:openstack:heat::project:stacks/stack/stack-id"),
        ({"Fn::GetAtt": ["Thing", "Colour"]}, "red"),
        ({"Fn::FindInMap": ["Images", "x86", "Name"]}, "debian"),
        ({"Fn::Select": ["1", {"Fn::Split": [",", "a,b"]}]}, "b"),
        ({"Fn::Select": ["key", '{"key": 1}']}, 1),
        ({"Fn::Select": [5, []]}, ""),
        ({"Fn::Base64": {"Fn::Join": ["", ["a", {"Fn::Replace": [{"x": "b"}, "x"]}]]}}, "ab"),
        ({"Fn::MemberListToMap": ["K", "V", [".member.0.K=a", ".member.0.V=b=c"]]}, {"a": "b=c"}),
        ({"Fn::If": ["Small", "yes", "no"]}, "no"),
    ],
)
def test_cloudformation_goes_through_the_same_evaluator(expression, expected):
    template = {
        "AWSTemplateFormatVersion": "2010-09-09",
        "Parameters": {"Size": {"Type": "Number", "Default": "3", "MaxValue": "4"}},
        "Mappings": {"Images": {"x86": {"Name": "debian"}}},
        "Conditions": {"Small": {"Fn::Not": [{"Fn::Equals": [{"Ref": "Size"}, 3]}]}},
        "Resources": {"Thing": {"Type": "OS::Heat::None"}},
        "Outputs": {"It": {"Value": expression}},
    }
    assert blueprint_of(template).output("It", Built(Thing={"Colour": "red"})).value == expected


def test_what_is_not_known_spreads_through_functions_but_not_through_lists():
    later = {"get_attr": ["thing", "name"]}
    expression = ["known", later, {"list_join": ["", ["a", later]]}, {"list_join": ["", ["a", UNKNOWN]]}]
    assert evaluated(expression, resources={"thing": NOTHING}) == ["known", UNKNOWN, UNKNOWN, UNKNOWN]


def test_a_resource_requires_only_what_the_chosen_branch_names():
    choice = {"if": ["wanted", {"get_resource": "a"}, {"get_attr": ["b", "x"]}]}
    resources = {
        "a": NOTHING,
        "b": NOTHING,
        "off": {**NOTHING, "condition": {"not": "wanted"}},
        "user": {**NOTHING, "properties": {"it": choice}, "depends_on": "off"},
    }
    blueprint = blueprint_of(hot(conditions={"wanted": True}, resources=resources))
    assert blueprint.names == ["a", "b", "user"]
    assert list(blueprint.requires("user")) == ["a"]


def test_an_output_whose_condition_is_false_is_null():
    blueprint = blueprint_of(hot(outputs={"it": {"value": {"get_resource": "absent"}, "condition": False}}))
    assert blueprint.output("it", UNBUILT).value is None


def test_conditions_cannot_go_round_in_a_circle():
    with pytest.raises(Invalid, match="Circular definition for condition a: a -> b -> a"):
        evaluated({"if": ["a", 1, 2]}, conditions={"a": {"not": "b"}, "b": {"not": "a"}})


def multiplied(times):
    expression = "x" * 100
    for _ in range(times):
        expression = {"str_replace": {"template": "x" * 100, "params": {"x": expression}}}
    return expression


@pytest.mark.parametrize(
    "expression",
    [
        multiplied(8),
        {"repeat": {"for_each": {key: list("0123456789") for key in "ABCDEFGH"}, "template": "A"}},
        {"list_join": [multiplied(2), [""] * 1000]},
    ],
)
def test_a_small_expression_cannot_grow_without_bound(expression):
    started = time.process_time()
    with pytest.raises(Invalid, match="expands to more than"):
        evaluated(expression)
    assert time.process_time() - started < 1


def test_endless_yaql_is_killed_and_the_next_expression_works():
    endless = "range(9000).select(range(9000).select(range(9000).sum()).sum()).sum()"
    with pytest.raises(Invalid, match="processor time"):
        evaluated({"yaql": {"expression": endless}})
    assert evaluated({"yaql": {"expression": "1 + 1"}}) == 2
