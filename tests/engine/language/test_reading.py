"""YAML as people write and save it."""

import pytest

from stoker.engine.language import parse_template
from stoker.schemas.errors import Invalid

TEXT = "heat_template_version: 2021-04-16\ndescription: |\n  Café, 日本\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2016-10-14", "2016-10-14"),
        ("[yes, Off, y]", [True, False, "y"]),
        ("[0755, 089, 0x1F, 22:22, 80:80, 1.10, 1e3]", [493, "089", 31, 1342, "80:80", 1.1, "1e3"]),
        ("{1: a, true: b, ~: c}", {"1": "a", "true": "b", "null": "c"}),
        ("{a: 1, a: 2}", {"a": 2}),
        ("[&base {a: 1, b: 1}, {b: 2, <<: *base}]", [{"a": 1, "b": 1}, {"a": 1, "b": 2}]),
        ("[OS::stack_name, !!str 1, '<<']", ["OS::stack_name", "1", "<<"]),
        ("[a,\tb]", ["a", "b"]),
    ],
)
def test_values_are_read_as_in_yaml_1_1(text, expected):
    assert parse_template(f"it: {text}").data == {"it": expected}


@pytest.mark.parametrize("saved", ["\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT + "\n\n", "---\n" + TEXT])
def test_how_a_file_was_saved_makes_no_difference(saved):
    assert parse_template(saved).data == {"heat_template_version": "2021-04-16", "description": "Café, 日本\n"}


@pytest.mark.parametrize("text", ['\ufeff{"a": 1e3}', '{"a": 1000,}'])
def test_json_may_have_a_byte_order_mark_or_a_trailing_comma(text):
    assert parse_template(text).data == {"a": 1000}


LAUGHS = "a0: &a0 [ha]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n\tb: 1", "line 2: .*indented with a tab"),
        ("a: 1\nb: \u201cx: y\u201d", "line 2: .*curly quote"),
        (TEXT.encode("utf-16").decode("latin-1"), "not as UTF-16"),
        ("a: 1\nb:\xa01\nc: 2", "no-break space"),
        ("a:\xa01\n\nb: 2", "no-break space"),
        ("```yaml\na: 1\n```", "line 1: .*code fence"),
        ('// note\n{\n"a": 1}', "starts with //"),
        ('{\n// note\n"a": 1}', "starts with //"),
        ("a: !Ref b", "the tag !Ref is not allowed"),
        ("a: !!python/object/apply:os.getcwd []", "is not allowed"),
        ("a: =", "put in quotes"),
        ("a: 1\n---\nb: 2", "second document"),
        ("a: &x 1\nb: &x 2", "defined twice"),
        ("a: &x [*x]", "no finished anchor"),
        ("- a list", "not a JSON object or YAML mapping"),
        pytest.param(LAUGHS, "expands to more than", id="aliases"),
        pytest.param("a: " + "[" * 101, "nested at most", id="depth"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(text, message):
    with pytest.raises(Invalid, match=message) as caught:
        parse_template(text, "web.yaml")
    assert str(caught.value).startswith("web.yaml")
