"""What a resource should be, and what its nested stack inherits."""

import json

import pytest

from stoker.engine.language import UNBUILT, bind
from stoker.engine.planning.desired import child_goal, desire, implicit_requirements
from stoker.resources.composite import Outline
from stoker.schemas.errors import Invalid
from tests.support.language import IDENTITY, NOTHING, Built, blueprint_of, hot, value

SECRET = {"secret": {"type": "string", "hidden": True, "default": "s3cret"}}
CHILD = hot(
    parameters={"a": {"type": "string", "default": ""}, "b": {"type": "string", "default": ""}},
    outputs={"owner": {"value": {"resource_facade": "metadata"}}},
)


def below(blueprint, name):
    desired = desire(blueprint, name, UNBUILT)
    child = desired.handler.goal(Outline(desired.properties, desired.update_policy, {}))
    return bind(child_goal(blueprint, desired, child), IDENTITY)


def test_a_property_is_hidden_if_anything_hidden_went_into_it():
    properties = {
        "plain": "x",
        "joined": {"list_join": ["", ["x", {"get_param": "secret"}]]},
        "read": {"get_attr": ["vault", "key"]},
    }
    template = hot(parameters=SECRET, resources={"vault": NOTHING, "it": {**NOTHING, "properties": properties}})
    assert desire(blueprint_of(template), "it", Built(["vault"], vault={"key": "k"})).hidden == {"joined", "read"}


def test_hiddenness_and_metadata_pass_into_a_provider():
    resource = {"type": "child.yaml", "properties": {"a": {"get_param": "secret"}, "b": "x"}, "metadata": {"k": "v"}}
    blueprint = blueprint_of(
        hot(parameters=SECRET, resources={"it": resource}), files={"child.yaml": json.dumps(CHILD)}
    )
    child = below(blueprint, "it")
    assert [child.shown_parameters()[name] for name in "ab"] == ["******", "x"]
    assert child.output("owner", UNBUILT) == ({"k": "v"}, False)


def test_a_child_gets_its_own_part_of_the_registry_and_shares_documents_with_its_siblings():
    registry = {"My::Type": "child.yaml", "resources": {"web*": {"hooks": "pre-create", "in": {"hooks": "pre-update"}}}}
    blueprint = blueprint_of(
        hot(resources={name: {"type": "My::Type"} for name in ("web1", "web2")}),
        environment={"resource_registry": registry},
        files={"child.yaml": json.dumps(CHILD)},
    )
    first, second = below(blueprint, "web1").goal, below(blueprint, "web2").goal
    assert first.environment.data == {"resource_registry": {"resources": {"in": {"hooks": "pre-update"}}}}
    assert first.environment is second.environment and first.template is second.template


def test_a_deletion_policy_may_be_computed_and_in_lower_case():
    parameters = {"policy": {"type": "string", "default": "retain"}}
    resources = {"it": value(1, deletion_policy={"get_param": "policy"})}
    assert (
        desire(blueprint_of(hot(parameters=parameters, resources=resources)), "it", UNBUILT).deletion_policy == "Retain"
    )
    with pytest.raises(Invalid, match="Invalid deletion policy 'retain'"):
        desire(blueprint_of(hot("2015-10-15", parameters=parameters, resources=resources)), "it", UNBUILT)


def test_a_resource_that_is_switched_off_may_be_faulty():
    faulty = value({"get_param": "undeclared"}, deletion_policy="Snapshot", update_policy={"anything": 1})
    blueprint = blueprint_of(hot(resources={"it": faulty | NOTHING}))
    assert desire(blueprint, "it", UNBUILT).deletion_policy == "Delete"


def test_an_external_resource_needs_no_properties():
    blueprint = blueprint_of(hot(resources={"it": {"type": "OS::Neutron::Port", "external_id": "an-id"}}))
    assert desire(blueprint, "it", UNBUILT).external_id == "an-id"


def test_a_port_follows_the_subnets_of_its_own_network_only():
    def on(network, kind, **more):
        return {"type": f"OS::Neutron::{kind}", "properties": {"network": {"get_resource": network}, **more}}

    resources = {name: {"type": "OS::Neutron::Net"} for name in "ab"}
    resources |= {f"subnet_{name}": on(name, "Subnet", cidr="192.0.2.0/24") for name in "ab"}
    blueprint = blueprint_of(hot(resources={**resources, "port": on("a", "Port")}))
    assert implicit_requirements(blueprint) == {"port": ["subnet_a"]}
