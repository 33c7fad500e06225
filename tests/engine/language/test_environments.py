"""Merging environments, and what their registry makes of a name."""

import json

import pytest

from stoker.engine.language import make_goal, read_site, shown_environment
from stoker.engine.planning.desired import type_of
from stoker.schemas.errors import Invalid
from tests.support.language import blueprint_of, hot

CHILD = json.dumps(hot(parameters={"password": {"type": "string", "hidden": True}}))


def merged(kind, first, second, strategies, later_strategies=None):
    files = {
        "a": json.dumps({"parameters": {"it": first}, "parameter_merge_strategies": strategies}),
        "b": json.dumps({"parameters": {"it": second}, "parameter_merge_strategies": later_strategies}),
    }
    template = hot(parameters={"it": {"type": kind}})
    return blueprint_of(template, files=files, environment_files=["a", "b"]).parameter("it").value


@pytest.mark.parametrize(
    ("kind", "first", "second", "strategies", "expected"),
    [
        ("string", "a", "b", {}, "b"),
        ("string", "a", None, {}, "a"),
        ("string", "a", "b", {"it": "no such strategy"}, "b"),
        ("string", "a", "b", {"default": "merge"}, "ab"),
        ("comma_delimited_list", "a,b", ["c"], {"it": "merge"}, ["a", "b", "c"]),
        ("json", {"a": [1], "b": 1}, {"a": [2], "c": None}, {"it": "merge"}, {"a": [2], "b": 1}),
        ("json", {"a": {"b": [1]}}, '{"a": {"b": [2]}}', {"it": "deep_merge"}, {"a": {"b": [1, 2]}}),
    ],
)
def test_a_later_value_meets_an_earlier_one(kind, first, second, strategies, expected):
    assert merged(kind, first, second, strategies) == expected


def test_the_first_environment_to_give_a_parameter_settles_its_strategy():
    assert merged("string", "a", "b", {}, {"default": "merge"}) == "b"
    with pytest.raises(Invalid, match="Conflicting merge strategy"):
        merged("string", "a", "b", {}, {"it": "merge"})


def test_a_parameter_beats_the_environment_which_beats_defaults():
    template = hot(parameters={name: {"type": "string", "default": "template"} for name in "abcd"})
    environment = {
        "parameters": dict.fromkeys("ab", "environment"),
        "parameter_defaults": dict.fromkeys("abcz", "default"),
    }
    blueprint = blueprint_of(template, environment=environment, parameters={"a": "request"})
    assert [blueprint.parameter(name).value for name in "abcd"] == ["request", "environment", "default", "template"]


def test_a_patch_keeps_what_it_does_not_mention():
    def declaring(names):
        return hot(parameters={name: {"type": "string", "default": ""} for name in names})

    registry = {"resource_registry": {"A": "OS::Heat::None", "B": "OS::Heat::None"}}
    base = make_goal(declaring("abcd"), parameters=dict.fromkeys("abcd", "old"), environment=registry, files={"x": "1"})
    goal = make_goal(
        declaring("abc"),
        base=base,
        parameters={"a": "new"},
        clear=["b"],
        environment={"resource_registry": {"B": None}},
        files={"y": "2"},
    )
    assert goal.parameters == {"a": "new", "c": "old"}
    assert goal.environment.data == {"resource_registry": {"A": "OS::Heat::None"}}
    assert goal.files.data == {"x": "1", "y": "2"}


@pytest.mark.parametrize(
    ("written", "registry", "expected"),
    [
        ("My::A", {"My::A": "My::B", "My::B": "OS::Heat::Value"}, "OS::Heat::Value"),
        ("My::Value", {"My::*": "OS::Heat::*"}, "OS::Heat::Value"),
        ("My::A", {"My::A": "OS::Heat::Value", "My::*": "OS::Heat::None"}, "OS::Heat::None"),
        ("OS::Heat::Value", {"OS::*": "OS::Heat::None"}, "OS::Heat::None"),
        ("My::A", {"My::A": "OS::Heat::None", "resources": {"it": {"My::A": "OS::Heat::Value"}}}, "OS::Heat::Value"),
        ("OS::Quantum::Net", {}, "OS::Neutron::Net"),
    ],
)
def test_the_registry_resolves_a_type(written, registry, expected):
    blueprint = blueprint_of(hot(resources={"it": {"type": written}}), environment={"resource_registry": registry})
    assert type_of(blueprint, "it")[0] == expected


@pytest.mark.parametrize("registry", [{"A": "B", "B": "A"}, {"A*": "AA*"}])
def test_aliases_that_never_end_are_refused(registry):
    blueprint = blueprint_of(hot(resources={"it": {"type": "A"}}), environment={"resource_registry": registry})
    with pytest.raises(Invalid, match="circle"):
        type_of(blueprint, "it")


def test_hooks_and_restrictions_go_by_pattern_even_for_a_resource_that_is_gone():
    entries = {"web*": {"hooks": "pre-delete"}, "web1": {"hooks": ["pre-create"], "restricted_actions": "replace"}}
    blueprint = blueprint_of(hot(), environment={"resource_registry": {"resources": entries}})
    assert blueprint.hooks("web1") == {"pre-create", "pre-delete"}
    assert blueprint.restricted("web1") == {"replace"}
    assert not blueprint.hooks("db")


def test_an_environment_reports_all_its_mistakes_with_their_lines():
    text = "paramters: {}\nresource_registry:\n  resources:\n    web:\n      hooks: pre-crate\n"
    with pytest.raises(Invalid) as caught:
        make_goal(hot(), files={"env.yaml": text}, environment_files=["env.yaml"])
    section, hook = map(str, caught.value.problems)
    assert section.startswith("env.yaml, line 1") and 'Did you mean "parameters"?' in section
    assert hook.startswith("env.yaml, line 5") and 'Did you mean "pre-create"?' in hook


def test_the_shown_environment_masks_what_any_template_hides():
    environment = {
        "parameters": {"token": "s3cret"},
        "parameter_defaults": {"password": "s3cret", "colour": "red"},
        "encrypted_param_names": ["token"],
        "event_sinks": [{"type": "zaqar-queue", "target": "events"}],
    }
    template = hot(parameters={"token": {"type": "string"}})
    assert shown_environment(blueprint_of(template, environment=environment, files={"child.yaml": CHILD})) == {
        **environment,
        "parameters": {"token": "******"},
        "parameter_defaults": {"password": "******", "colour": "red"},
        "resource_registry": {"resources": {}},
    }


def test_the_sites_folder_is_read_before_the_users_environment_and_is_not_shown(tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/db.yaml").write_text(CHILD)
    (tmp_path / "1.yaml").write_text("resource_registry: {Site::Db: templates/db.yaml, Site::Web: OS::Heat::None}")
    (tmp_path / "2.yaml").write_text("parameter_defaults: {password: s3cret}")
    blueprint = blueprint_of(
        hot(resources={"db": {"type": "Site::Db"}, "web": {"type": "Site::Web"}}),
        environment={"resource_registry": {"Site::Web": "OS::Heat::Value"}},
        site=read_site(tmp_path),
    )
    assert not type_of(blueprint, "db")[1].properties["password"].required
    assert type_of(blueprint, "web")[0] == "OS::Heat::Value"
    assert "Site::Db" not in str(shown_environment(blueprint))
