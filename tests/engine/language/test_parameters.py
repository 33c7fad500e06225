"""Parameters: their types, constraints and descriptions."""

import pytest

from stoker.engine.language import Blueprint, bind, make_goal
from stoker.engine.language.formats import FORMATS
from stoker.engine.language.views import describe_template
from stoker.schemas.errors import Invalid
from tests.support.language import IDENTITY, blueprint_of, hot


def given(value, kind="string", *constraints, **keys):
    declared = {"type": kind, "constraints": list(constraints), **keys}
    return blueprint_of(hot(parameters={"it": declared}), parameters={"it": value})


@pytest.mark.parametrize(
    ("kind", "sent", "value", "shown"),
    [
        ("string", 5, "5", "5"),
        ("number", "2.5", 2.5, "2.5"),
        ("boolean", " Off", False, "False"),
        ("comma_delimited_list", "a, b", ["a", " b"], "a, b"),
        ("comma_delimited_list", "", [], ""),
        ("comma_delimited_list", [1, 2], ["1", "2"], "1,2"),
        ("json", '{"a":1}', {"a": 1}, '{"a": 1}'),
    ],
)
def test_a_value_is_converted_to_its_type(kind, sent, value, shown):
    blueprint = given(sent, kind)
    assert blueprint.parameter("it").value == value
    assert blueprint.shown_parameters()["it"] == shown


@pytest.mark.parametrize(
    ("kind", "constraint", "good", "bad"),
    [
        ("string", {"length": {"min": 2}}, "ab", "a"),
        ("comma_delimited_list", {"length": {"max": 1}}, "abc", "a,b"),
        ("number", {"range": {"min": 1, "max": "3"}}, 3, 4),
        ("number", {"modulo": {"step": 2, "offset": 1}}, 7, 8),
        ("number", {"allowed_values": ["1", 2]}, 1, 3),
        ("comma_delimited_list", {"allowed_values": ["a", "b"]}, "b,a", "a,c"),
        ("string", {"allowed_pattern": "[a-z]+"}, "abc", "abc1"),
        ("comma_delimited_list", {"custom_constraint": "ip_addr"}, "::1,192.0.2.1", "::1,host"),
    ],
)
def test_a_constraint_tells_good_from_bad_in_the_authors_words(kind, constraint, good, bad):
    assert given(good, kind, constraint).problems == []
    with pytest.raises(Invalid, match="Parameter 'it' is invalid: Be sensible"):
        given(bad, kind, {**constraint, "description": "Be sensible"})


SAMPLES = {
    "ip_addr": ("10.0.2.99", "10.0.2.999"),
    "net_cidr": ("2001:db8::/64", "10.0.0.0"),
    "ip_or_cidr": ("10.0.0.1/24", "10.0.0.1/33"),
    "mac_addr": ("fa:16:3e:00:00:01", "fa:16:3e:00:00:zz"),
    "dns_name": ("a.example.", "-a.example"),
    "rel_dns_name": ("a.example", "a.example."),
    "dns_domain": ("example.", "example"),
    "iso_8601": ("2020-01-01T00:00:00Z", "yesterday"),
    "expiration": ("2999-01-01T00:00:00", "2020-01-01T00:00:00"),
    "cron_expression": ("*/5 0-3 * jan mon,fri", "61 * * * *"),
    "timezone": ("UTC", "../etc/passwd"),
    "json_string": ("null", "{"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_is_checked_without_a_cloud(name):
    template = hot(parameters={"it": {"type": "string", "constraints": [{"custom_constraint": name}]}})
    problems = [len(Blueprint(make_goal(template, parameters={"it": it}), IDENTITY).problems) for it in SAMPLES[name]]
    assert problems == [0, 1]


def test_a_stack_stays_usable_once_an_expiry_time_has_come():
    assert given("2020-01-01", "string", {"custom_constraint": "expiration"}).parameter("it").value == "2020-01-01"


def test_a_pattern_that_backtracks_for_ever_is_cut_short():
    with pytest.raises(Invalid, match="processor time"):
        given("a" * 60 + "!", "string", {"allowed_pattern": "(a+)+$"})


@pytest.mark.parametrize("sent", ["nan", float("nan"), float("inf")])
def test_a_number_is_finite(sent):
    with pytest.raises(Invalid, match="is not a number"):
        given(sent, "number")


def test_a_default_of_the_wrong_type_matters_only_if_it_is_used():
    assert given(1, "number", default="unset").parameter("it").value == 1
    with pytest.raises(Invalid, match="'unset' is not a number"):
        given(None, "number", default="unset")


@pytest.mark.parametrize("default", [9, "unset"])
def test_a_default_that_breaks_a_constraint_is_always_refused(default):
    with pytest.raises(Invalid, match="Invalid default"):
        given(1, "number", {"range": {"max": 2}}, default=default)


def test_missing_and_unknown_parameters_are_reported_together():
    with pytest.raises(Invalid) as caught:
        blueprint_of(hot(parameters={"flavor": {"type": "string"}}), parameters={"flavour": "small"})
    assert [problem.kind for problem in caught.value.problems] == ["UserParameterMissing", "UnknownUserParameter"]
    assert 'Did you mean "flavor"?' in str(caught.value)


@pytest.mark.parametrize("flag", [True, "yes"])
def test_a_hidden_value_is_masked_when_shown_and_when_refused(flag):
    blueprint = given("s3cret", hidden=flag)
    assert blueprint.shown_parameters()["it"] == "******"
    assert blueprint.secrets == {"s3cret"}
    with pytest.raises(Invalid, match=r"\*\*\*\*\*\* is not an allowed value"):
        given("s3cret", "string", {"allowed_values": ["other"]}, hidden=flag)


def test_a_description_echoes_a_value_as_it_was_sent():
    goal = make_goal(
        hot(parameters={"it": {"type": "number", "default": 1, "constraints": [{"range": {"max": 9}}]}}),
        parameters={"it": "3"},
    )
    assert describe_template(bind(goal, IDENTITY))["Parameters"]["it"] == {
        "Type": "Number",
        "Description": "",
        "NoEcho": "false",
        "Label": "it",
        "MaxValue": 9,
        "Default": 1,
        "Value": "3",
    }
