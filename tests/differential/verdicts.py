"""Whether two outcomes agree, and the differences that are meant. docs/compatibility.md lists the same ones."""

import json
import re

UNEXPLAINED = "differ, unexplained"


def _environments(case):
    return [json.loads(case["files"][name]) for name in case.get("environment_files", ())]


def _only_heat_objects(ours, theirs, pattern):
    return ours.kind == "value" and theirs.kind != "value" and re.search(pattern, theirs.detail)


def _takes_other_things_for_text(case):
    """Whether a string parameter has a value or a default that is not one."""
    sections = case.get("template", {})
    declared = (sections.get("parameters") or sections.get("Parameters") or {}).get("p", {})
    declared = {key.lower(): value for key, value in declared.items()}
    values = declared.get("default", ""), case.get("parameters", {}).get("p", "")
    return str(declared.get("type")).lower() == "string" and not all(isinstance(each, str) for each in values)


def _meant(case, ours, theirs):
    """The name of the difference, if it is a known one."""
    text, environments = json.dumps(case), _environments(case)
    if '["held", "value", "b", "1"' in text:
        return 'get_attr with "1" as an index'
    if '"make_url"' in text and str(ours).replace(":///", ":") == str(theirs).replace(":///", ":"):
        return "a URL with no host, which Python's versions write differently"
    if _only_heat_objects(ours, theirs, "catalog is empty") and "GetAZs" in text:
        return "Fn::GetAZs, where Heat has no cloud to ask"
    if _only_heat_objects(ours, theirs, "'NoneType' object has no attribute") and "acade" in text:
        return "the facade of a root stack"
    if _only_heat_objects(ours, theirs, '"for_each" .* must be lists') and '"permutations": false' in text:
        return "a map in a repeat without permutations"
    if _only_heat_objects(ours, theirs, r"\.(if|Fn::If): :|^500") and re.search('"(and|or|Fn::And|Fn::Or)"', text):
        return "a mistake in an operand after the one that decides"
    if (ours.kind, theirs) == ("failed", ("value", [])) and '"filter"' in text:
        return "a mistake in the values of a filter that has nothing to filter"
    if _only_heat_objects(ours, theirs, "Invalid default"):
        return "a default that keeps its constraints once it is converted"
    if re.search("length|len\\(|string or bytes", f"{ours} {theirs}") and _takes_other_things_for_text(case):
        return "a constraint on a string that was given as something else"
    if _only_heat_objects(ours, theirs, "Name 'A' must be"):
        return "an upper-case DNS name"
    if _only_heat_objects(ours, theirs, "ValueError") and any(None in each.values() for each in environments):
        return "an empty section of an environment"
    if _only_heat_objects(ours, theirs, r"^(500|400 (\w+Error$|The server could not))") and "merge" in text:
        return "a merge strategy on which Heat crashes"
    if theirs.kind == "value" and re.search(r"Attribute \(held None\)|attribute's name .* None", str(ours.detail)):
        return "null as the name of an attribute"
    if theirs.kind == "value" and re.search("Invalid merge strategy .* for a number", str(ours.detail)):
        return "a merge of numbers that are given as text"
    if "p" in case.get("parameters", ()) and any("p" in (each.get("parameters") or ()) for each in environments):
        return "a parameter both in the request and in an environment file"
    if theirs.kind == "value" and "(unknown) was not defined" in str(ours.detail) and environments:
        return "an undeclared parameter in an environment file"
    return None


def verdict(case, ours, theirs):
    if "value" not in (ours.kind, theirs.kind):
        return "are refused by both" + ("" if ours.kind == theirs.kind else ", but by one only once the stack exists")
    if json.dumps(ours, sort_keys=True) == json.dumps(theirs, sort_keys=True):  # as text, where 1 is not 1.0 or true
        return "give the same value"
    return f"differ as meant: {name}" if (name := _meant(case, ours, theirs)) else UNEXPLAINED
