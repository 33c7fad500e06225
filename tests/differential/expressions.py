"""Generates expressions. Each call starts out well-formed, and some are then spoilt."""

import json

TEXTS = ["", "a", "b", "ab", "a,b,c", "x y", "$a and $ab", "%x%-%y%", "1", "0", "é", "a/b?c=d&e", '{"a": 1}', "::1"]
ODD = [None, True, False, 0, 1, -1, 2.5, "", "a", "1", [], {}, ["a"], [None], [["a"], 1], {"a": "b"}, {"a": None}]
DATA = {"a": "x", "b": ["p", "q", {"c": 3}], "n": None}
PARAMETERS = {  # by what they give: HOT's type, CloudFormation's, the value
    "text": ("string", "String", "a,b"),
    "number": ("number", "Number", 1),
    "list": ("comma_delimited_list", "CommaDelimitedList", "a,b,a"),
    "map": ("json", "Json", DATA),
    "truth": ("boolean", "Boolean", True),
}
YAQL = ["$.data", "$.data.len()", "$.data = 'a'", "[$.data, 1]", "$.data.select($ + 'x')", "str($.data)", "1 +", "$.no"]
NAMED = {"heat_template_version": "wallaby", "outputs": {"OS::stack_id": {"value": "a,the same on both"}}}
FILES = {"file": "a,b", "named.yaml": json.dumps(NAMED)}
SPOILT = 0.15


def conditions_of(version):
    key, date = version.split(".")
    if key == "AWSTemplateFormatVersion":
        return ["Fn::Equals", "Fn::Not", "Fn::And", "Fn::Or"]
    return ["equals", "not", "and", "or"] * (date >= "2016-10-14") + ["contains", "yaql"] * (date >= "2017-09-01")


def template(version, outputs):
    """The outputs, among everything that an expression may name."""
    key, date = version.split(".")
    hot = key == "heat_template_version"
    spell = str.lower if hot else str
    parameters = {
        name: {spell("Type"): ours if hot else theirs, spell("Default"): default}
        for name, (ours, theirs, default) in PARAMETERS.items()
    }
    resources = {
        "held": {spell("Type"): "OS::Heat::Value", spell("Properties"): {"value": DATA}},
        "named": {spell("Type"): "named.yaml"},
    }
    sections = {
        "Parameters": parameters,
        "Resources": {name: body for name, body in resources.items() if name in json.dumps(outputs)},  # Heat is slow
        "Outputs": {name: {spell("Value"): expression} for name, expression in outputs.items()},
    }
    if not hot:
        sections["Mappings"] = {"table": {"a": {"b": "found", "1": ["x", "y"]}}}
    if conditions_of(version):
        sections["Conditions"] = {"holds": True, "fails": {"equals" if hot else "Fn::Equals": [1, 2]}}
    return {"template": {key: date} | {spell(name): part for name, part in sections.items()}, "files": FILES}


class Expressions:
    """For one version. Now and then it calls a function that the version lacks."""

    def __init__(self, random, version, functions):
        self.random, self.functions, self.conditions = random, functions, conditions_of(version)
        self.choices = [name for name in functions if name in ("if", "Fn::If")]  # the only way to a condition
        self.depth = 0

    def one(self):
        return self.call(self.pick(*CALLS if self.random.random() < 0.04 else self.functions + self.choices * 5))

    def call(self, name):
        self.depth += 1
        arguments = CALLS[name][1](self)
        self.depth -= 1
        return {name: self.spoil(arguments) if self.random.random() < SPOILT else arguments}

    def spoil(self, arguments):
        """Change, drop or add one argument, or put something else in the place of all."""
        way = self.pick("change", "change", "change", "drop", "add", "all")
        if way == "all" or not arguments or not isinstance(arguments, list | dict):
            return self.pick(*ODD)
        spoilt = dict(enumerate(arguments)) if isinstance(arguments, list) else dict(arguments)
        key = "extra" if way == "add" else self.pick(*spoilt)
        spoilt[key] = self.pick(*ODD)
        if way == "drop":
            del spoilt[key]
        return list(spoilt.values()) if isinstance(arguments, list) else spoilt

    def pick(self, *choices):
        return self.random.choice(choices)

    def several(self, make, least=0, most=3):
        return [make() for _ in range(self.random.randint(least, most))]

    def giving(self, kind, literal):
        """Mostly the literal, and else a parameter or a call that gives this kind of value."""
        roll = self.random.random()
        names = [name for name in self.functions if CALLS[name][0] in (kind, "any")]
        if roll < 0.2 and self.depth < 3 and names:
            return self.call(self.pick(*names))
        return {"get_param" if "get_param" in self.functions else "Ref": kind} if roll > 0.9 else literal()

    def word(self):
        return self.pick(*TEXTS)

    def text(self):
        return self.giving("text", self.word)

    def list(self):
        return self.giving("list", lambda: self.several(self.text if self.random.random() < 0.8 else self.any))

    def map(self):
        return self.giving("map", lambda: {key: self.any() for key in self.several(lambda: self.pick(*"abc"))})

    def any(self):
        return self.pick(*ODD) if self.depth > 2 else self.pick(self.text, self.word, lambda: self.pick(*ODD))()

    def index(self):
        return self.pick(0, 1, 2, -1, 7, "1", "a", "b", "c")

    def condition(self):
        if self.conditions and self.depth < 4 and self.random.random() < 0.65:
            return self.call(self.pick(*self.conditions))
        return self.pick(True, False, "holds", "fails", "holds", "fails", {"get_param": "truth"}, "unknown")

    def operand(self):
        """Of a condition, where few functions are allowed."""
        return self.pick("a", "a,b", 1, "1", True, ["a"], {"get_param": "text"}, {"Ref": "text"}, self.any())

    def replacement(self):
        params = {key: self.any() for key in self.several(lambda: self.pick("$a", "$ab", "a", "%x%"), 1)}
        return {"template": self.pick("$a and $ab %x%", self.text()), "params": self.pick(params, params, self.map())}

    def repetition(self):
        loops = {key: self.pick(self.list, self.list, self.map)() for key in ("%x%", "%y%")[: self.pick(1, 2)]}
        shape = self.pick("%x%-%y%", {"k%x%": ["%y%", 1]}, self.any())
        return {"for_each": loops, "template": shape} | self.pick({}, {}, {"permutations": self.pick(True, False)})

    def url(self):
        parts = dict.fromkeys(("username", "password", "host", "path", "fragment"), self.text)
        parts |= {
            "scheme": lambda: self.pick("http", "", "a:"),
            "port": lambda: self.pick(80, "8", 0),
            "query": self.map,
        }
        return {name: make() for name, make in parts.items() if self.random.random() < 0.4}

    def changes(self):
        return {part: {self.pick(*"abx"): self.any()} for part in ("keys", "values") if self.random.random() < 0.7}


MEMBERS = [".member.0.Name=a", ".member.0.Value=b", ".member.1.Name=c", ".member.1.Value=", "other=1", "bare"]

# By name: what the function gives, and how to make its arguments.
CALLS = {
    "get_param": ("any", lambda g: g.pick(g.pick(*PARAMETERS), [g.pick(*PARAMETERS), *g.several(g.index)])),
    "Ref": ("any", lambda g: g.pick(*PARAMETERS, "named", "unknown")),
    "get_resource": ("text", lambda g: g.pick("named", "named", "unknown")),
    "get_attr": ("any", lambda g: ["held", g.pick("value", "value", "value", "unknown"), *g.several(g.index)]),
    "Fn::GetAtt": ("map", lambda g: ["held", g.pick("value", "value", "value", "unknown")]),
    "get_file": ("text", lambda g: g.pick("file", "file", "unknown")),
    "resource_facade": (None, lambda g: g.pick("metadata", "deletion_policy", "update_policy")),
    "Fn::ResourceFacade": (None, lambda g: g.pick("Metadata", "DeletionPolicy", "UpdatePolicy")),
    "Fn::GetAZs": ("list", lambda g: ""),
    "Fn::FindInMap": ("any", lambda g: ["table", g.pick("a", "a", g.text()), g.pick("b", "1", "unknown")]),
    "list_join": ("text", lambda g: [g.word(), *g.several(g.list, 1, g.pick(1, 2))]),
    "Fn::Join": ("text", lambda g: [g.word(), g.list()]),
    "str_split": ("list", lambda g: [g.pick(",", ",", g.text()), g.text(), *g.several(g.index, 0, 1)]),
    "Fn::Split": ("list", lambda g: [g.pick(",", g.word()), g.text()]),
    "Fn::Select": ("any", lambda g: [g.index(), g.pick(g.list, g.list, g.map, g.text)()]),
    "Fn::Base64": ("text", Expressions.text),
    "Fn::MemberListToMap": ("map", lambda g: ["Name", "Value", g.several(lambda: g.pick(*MEMBERS), 0, 5)]),
    "Fn::Replace": ("text", lambda g: list(g.replacement().values())[::-1]),
    **dict.fromkeys(("str_replace", "str_replace_strict", "str_replace_vstrict"), ("text", Expressions.replacement)),
    "digest": ("text", lambda g: [g.pick("md5", "sha1", "SHA256", "sha512", "unknown"), g.text()]),
    "repeat": ("list", Expressions.repetition),
    "map_merge": ("map", lambda g: g.several(g.map)),
    "map_replace": ("map", lambda g: [g.map(), g.changes()]),
    "filter": ("list", lambda g: [g.list(), g.list()]),
    **dict.fromkeys(("list_concat", "list_concat_unique"), ("list", lambda g: g.several(g.list))),
    "make_url": ("text", Expressions.url),
    "yaql": ("truth", lambda g: {"expression": g.pick(*YAQL), "data": g.pick(g.operand, g.list)()}),
    "contains": ("truth", lambda g: [g.operand(), g.pick(g.list, g.list, g.text)()]),
    "if": ("any", lambda g: [g.condition(), g.any(), g.any()][: g.pick(3, 3, 3, 3, 2)]),
    "Fn::If": ("any", lambda g: [g.condition(), g.any(), g.any()]),
    **dict.fromkeys(("equals", "Fn::Equals"), ("truth", lambda g: [g.operand(), g.operand()])),
    **dict.fromkeys(("and", "or", "Fn::And", "Fn::Or"), ("truth", lambda g: g.several(g.condition, 2))),
    "not": ("truth", Expressions.condition),
    "Fn::Not": ("truth", lambda g: [g.condition()]),
}
