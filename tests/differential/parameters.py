"""Generates requests about one parameter, `p`: its declaration, its constraints, its value and environments."""

import json

from tests.differential.expressions import ODD

VALUES = {
    "string": ["", "a", "abc", "Abc", "a,b", " a ", "é", "12", 12],
    "number": [0, 1, 7, -3, 2.5, "7", "2.50", " 4", "1e2", "seven"],
    "boolean": [True, False, "true", "No", "on", "0", 1, "maybe"],
    "comma_delimited_list": ["", "a", "a,b", "a, b,", [], ["a", "b"], [1, "c"]],
    "json": [{}, {"a": 1}, {"a": {"b": [1]}}, {"a": {"b": [2], "c": "x"}}, [1, 2], '{"a": "b"}', "[1]", "{a"],
}
FORMATS = {
    "ip_addr": ["10.0.0.1", "::1", "10.0.0.256", "10.1", "10.0.0.0/8"],
    "net_cidr": ["10.0.0.0/8", "10.0.0.1/8", "10.0.0.0", "fd00::/64", "10.0.0.0/33"],
    "ip_or_cidr": ["10.0.0.1", "10.0.0.0/8", "a"],
    "mac_addr": ["fa:16:3e:00:00:01", "FA-16-3E-00-00-01", "fa:16:3e", "fa163e000001"],
    "dns_name": ["a.example", "a.example.", "-a", "a..b", "a.1", "a.1.", "A.example"],
    "dns_domain": ["example.", "example", ""],
    "rel_dns_name": ["a", "a."],
    "iso_8601": ["2030-01-02T03:04:05Z", "2030-01-02", "2030-13-01", "soon"],
    "cron_expression": ["* * * * *", "*/5 1-3 * jan mon", "61 * * * *", "* *"],
    "timezone": ["UTC", "Europe/Paris", "Nowhere"],
    "unknown": ["a"],
}
FITTING = {
    "string": ["length", "allowed_values", "allowed_pattern"],
    "number": ["range", "modulo", "allowed_values"],
    "boolean": ["allowed_values"],
    "comma_delimited_list": ["length", "allowed_values"],
    "json": ["length"],
}


class Requests:
    def __init__(self, random):
        self.random = random

    def pick(self, *choices):
        return self.random.choice(choices)

    def rarely(self, odd, usual):
        return self.pick(*odd) if self.random.random() < 0.06 else usual

    def value(self, kind):
        return self.rarely(ODD, self.pick(*VALUES[kind]))

    def some(self, **choices):
        return {key: value for key, value in choices.items() if self.random.random() < 0.6}

    def rule(self, name, kind):
        rules = {
            "length": self.some(min=self.pick(0, 1, 2, "1"), max=self.pick(1, 3, 20)),
            "range": self.some(min=self.pick(-5, 0, 2.5, "1"), max=self.pick(1, 7, 100)),
            "modulo": {"step": self.pick(2, 2, 3, -2, 0), "offset": self.pick(0, 1, 1, -1)},
            "allowed_values": self.random.sample(VALUES[kind][:-1], 4),
            "allowed_pattern": self.pick("[a-z]*", "a", ".+", "a|abc", r"\w+", "("),
        }
        return self.rarely(ODD, rules[name])

    def one(self):
        return self.pick(self.constrained, self.constrained, self.formatted, self.cloudformation, self.layered)()

    def constrained(self):
        kind = self.pick(*VALUES)
        names = [self.rarely(FITTING["number"], self.pick(*FITTING[kind])) for _ in range(self.pick(0, 1, 1, 2))]
        declared = {"type": self.rarely(["String", "list", None], kind)} | self.some(default=self.value(kind))
        declared |= self.rarely([{"hidden": True}, {"tags": ["a"]}, {"label": "a"}, {"unknown": 1}], {})
        declared |= {"constraints": self.rarely(ODD, [{name: self.rule(name, kind)} for name in names])}
        version = self.pick("2013-05-23", "2016-10-14", "ocata", "2018-03-02", "wallaby", "wallaby")
        return _hot(declared, version, parameters=self.rarely([{"unknown": 1}], self.some(p=self.value(kind))))

    def formatted(self):
        name = self.pick(*FORMATS)
        declared = {"type": "string", "constraints": [{"custom_constraint": name}]}
        return _hot(declared, parameters={"p": self.pick(*FORMATS[name])})

    def cloudformation(self):
        kind = self.pick(*VALUES)
        rules = {
            "string": self.some(MinLength=self.pick(1, "2"), MaxLength=3, AllowedPattern="[a-z]*"),
            "number": self.some(MinValue=self.pick(0, "1"), MaxValue=7),
        }.get(kind, {})
        declared = {"Type": kind.title().replace("_", ""), **rules} | self.some(Default=self.value(kind))
        declared |= self.pick({}, {}, {"NoEcho": "true"}, {"AllowedValues": self.rule("allowed_values", kind)})
        sections = {"Parameters": {"p": declared}, "Outputs": {"it": {"Value": {"Ref": "p"}}}}
        template = {"AWSTemplateFormatVersion": "2010-09-09", **sections}
        return {"template": template, "parameters": self.some(p=self.value(kind))}

    def layered(self):
        kind = self.pick(*VALUES, "json")
        files = {f"{number}.yaml": self.environment(kind) for number in range(self.pick(1, 2, 2, 3))}
        given = self.pick({}, {}, {"p": self.value(kind)})
        declared = {"type": kind} | self.some(default=VALUES[kind][1])
        return _hot(declared, parameters=given, files=files, environment_files=list(files))

    def environment(self, kind):
        strategy = {self.pick("p", "default"): self.rarely(["unknown"], self.pick("overwrite", "merge", "deep_merge"))}
        sections = {self.pick("parameters", "parameter_defaults"): {self.rarely(["unknown"], "p"): self.value(kind)}}
        sections |= self.some(parameter_merge_strategies=strategy)
        return json.dumps(sections | self.rarely([{"unknown": {}}, {"parameters": None}, {"parameters": []}], {}))


def _hot(declared, version="wallaby", **body):
    sections = {"parameters": {"p": declared}, "outputs": {"it": {"value": {"get_param": "p"}}}}
    return {"template": {"heat_template_version": version, **sections}, **body}
