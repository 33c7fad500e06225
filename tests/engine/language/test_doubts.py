"""Slips that are valid, and that the command line warns of."""

import pytest

from stoker.engine.language.doubts import RESPELT, doubts
from stoker.engine.language.reading import read_document

FILES = {"part.yaml": read_document("outputs: {address: {value: 1}}", "part.yaml", "file")}


def doubts_of(text):
    return [(each.line, each.cause) for each in doubts(read_document(text, "", "file"), FILES)]


def with_output(value):
    start = "heat_template_version: 2015-04-30\nresources: {part: {type: part.yaml}}"
    return f"{start}\noutputs:\n  a:\n    value: {value}"


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("1.10", RESPELT),
        ("[0755]", RESPELT),
        ("22:22", RESPELT),
        ("{a: 1, a: 2}", '"a" is given again, so what line 5 gives is ignored.'),
        ("{get_parm: a}", '"get_parm" is no function, so it is plain data. Did you mean "get_param"?'),
        ("{map_merge: []}", '"map_merge" is plain data here: the function needs version 2016-04-08 or later.'),
        ("{get_attr: [part, adress]}", 'part.yaml has no output "adress". Did you mean "address"?'),
    ],
)
def test_a_slip_is_named_with_its_line(value, cause):
    assert doubts_of(with_output(value)) == [(5, cause)]


@pytest.mark.parametrize(
    "value",
    [
        "[0, -1, 10, 1.0, 0.05, '1.10', 192.0.2.1, yes, {permissions: 0755}]",
        "[&a {x: 1}, {<<: *a, x: 2}]",
        "[{filter: a}, {params: a}, {get_param: a}]",
        "[{get_attr: [part, address, 0]}, {get_attr: [part, resource.a]}, {get_attr: [part, show]}]",
        "[{get_attr: [part]}, {get_attr: [none, a]}, {get_attr: [{get_param: a}, a]}, {get_attr: [part, [a]]}]",
    ],
)
def test_what_is_plainly_meant_raises_no_doubt(value):
    assert doubts_of(with_output(value)) == []


def test_a_blank_in_an_environment_is_doubted_and_a_written_null_is_not():
    assert doubts_of("parameters:\n  a: null\n  b: ''\n  password: #secret\n") == [
        (4, '"password" has no value, so this line is ignored. For empty text, write "".')
    ]
