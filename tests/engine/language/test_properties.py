"""Fitting values to a type's schema."""

import pytest

from stoker.engine.language.properties import Conversion, cloud_names
from stoker.schemas.properties import Property
from stoker.schemas.values import UNKNOWN

SCHEMA = {
    "network": Property("string", required=True, old_names=["network_id"], refers_to="neutron.network"),
    "size": Property("integer", default=1, range=(1, 9)),
    "shared": Property("boolean"),
    "gateway": Property("string", nullable=True, custom="ip_addr"),
    "routes": Property("list", items=Property("map", fields={"cost": Property("number", default=0)})),
}


def fit(**given):
    conversion = Conversion()
    return conversion.fields(SCHEMA, given), [(fault.path, fault.text()) for fault in conversion.faults]


def test_values_are_renamed_converted_and_filled_in():
    assert fit(network_id=7, shared="TRUE", routes=[{}, {"cost": "1.5"}]) == (
        {"network": "7", "shared": True, "routes": [{"cost": 0}, {"cost": 1.5}], "size": 1},
        [],
    )


def test_null_means_unset_unless_the_property_is_nullable():
    assert fit(network="a", size=None, shared=None, gateway=None) == ({"network": "a", "size": 1, "gateway": None}, [])


def test_what_is_not_known_passes_every_check():
    given = {"network": UNKNOWN, "size": UNKNOWN, "routes": [UNKNOWN, {"cost": UNKNOWN}]}
    assert fit(**given) == (given, [])


@pytest.mark.parametrize(
    ("given", "path", "text"),
    [
        ({"network": 1.5}, ("network",), "Value must be a string; got 1.5."),
        ({"size": "BAD"}, ("size",), "Value 'BAD' is not an integer."),
        ({"size": 10}, ("size",), "10 is out of range (min: 1, max: 9)."),
        ({"shared": "yes"}, ("shared",), "'yes' is not a valid boolean."),
        ({"gateway": "10.0.2.999"}, ("gateway",), "'10.0.2.999' is not an IP address."),
        ({"routes": [{"cots": 1}]}, ("routes", 0, "cots"), 'Unknown Property cots. Did you mean "cost"?'),
        (
            {"network_id": "b"},
            ("network_id",),
            "Give only one of these: network, network_id.",
        ),
    ],
)
def test_a_fault_has_its_place(given, path, text):
    assert fit(**{"network": "a", **given})[1] == [(path, text)]


def test_a_required_property_must_be_there():
    assert fit()[1] == [((), "Property network not assigned.")]


def test_only_known_names_are_looked_up():
    assert list(cloud_names(SCHEMA, {"network": "a", "gateway": "::1"})) == [("neutron.network", "a", ("network",))]
    assert list(cloud_names(SCHEMA, {"network": UNKNOWN})) == []
