"""The functions that compute a value from values. Their arguments are known, and have the shape in `versions`."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, quote_plus, urlencode, urlunsplit

from stoker.engine.language import confined
from stoker.engine.language.faults import Fault, suggest
from stoker.engine.language.scope import Scope
from stoker.schemas.values import Json, JsonMap

NOUNS = {str: "a string", list: "a list", dict: "a map", bool: "true or false"}
PIECE = 24  # what one more piece of a text is charged, however short
URL_PARTS = ("scheme", "username", "password", "host", "port", "path", "query", "fragment")


def expect(value: Json, kind: type, what: str) -> Any:
    if not isinstance(value, kind):
        raise Fault(f"{what} must be {NOUNS[kind]}, not {{}}.", value)
    return value


def _optional(value: Json, kind: type, what: str) -> Any:
    """Null counts as empty, because that is what an attribute gives when there is nothing to tell."""
    return kind() if value is None else expect(value, kind, what)


def _index(value: Json, what: str = "index") -> int:
    try:
        return int(value)
    except (TypeError, ValueError, OverflowError):
        raise Fault(f"The {what} must be an integer, not {{}}.", value) from None


def _as_json(value: Json) -> Json:
    return json.dumps(value, sort_keys=True) if isinstance(value, list | dict) else value


def _join(delimiter: Json, items: Iterable[Json], scope: Scope) -> str:
    texts = [item if type(item) is str else _optional(item, str, "An item to join") for item in items]
    scope.spend(len(expect(delimiter, str, "The delimiter")) * len(texts))
    return str(delimiter.join(texts))


def join(args: Json, scope: Scope) -> str:
    return _join(args[0], _optional(args[1], list, "What is joined"), scope)


def join_lists(args: Json, scope: Scope) -> str:
    items = [item for each in args[1:] if each for item in expect(each, list, "What is joined")]
    return _join(args[0], [item if type(item) is str else _as_json(item) for item in items], scope)


def replace(args: Json, scope: Scope, *, as_json: bool = False, strict: bool = False, filled: bool = False) -> str:
    """Longer placeholders go first, and what has been put in is not searched again."""
    params, template = args if isinstance(args, list) else (args["params"], args["template"])
    pieces = [expect(template, str, "The template")]  # text still to search, with what was put in between
    missing = []
    for key in sorted(expect(params, dict, "The params"), key=lambda key: (-len(key), key)):
        value = params[key]
        if not key:
            raise Fault("A placeholder cannot be empty.")
        if filled and value in (None, "", [], {}):
            raise Fault("The param {} has an empty value.", key)
        if isinstance(value, list | dict) and not as_json:
            raise Fault("Before version 2015-10-15 a param must be a string or a number, not {}.", value)
        text = "" if value is None else str(_as_json(value))
        found = sum(piece.count(key) for piece in pieces[::2])
        scope.spend(4 * len(pieces) + len(template) // 24 + found * (PIECE + len(text)))
        if found:
            pieces = _split_pieces(pieces, key, text)
        else:
            missing.append(key)
    if strict and missing:
        raise Fault("The template text lacks these params: {}.", ",".join(missing))
    return "".join(pieces)


def _split_pieces(pieces: list[str], key: str, text: str) -> list[str]:
    result = []
    for position, piece in enumerate(pieces):
        if position % 2 or key not in piece:
            result.append(piece)
        else:
            for part in piece.split(key):
                result += part, text
            result.pop()
    return result


def split(args: Json, scope: Scope) -> Json:
    delimiter, text = args[:2]
    if delimiter is not None and not expect(delimiter, str, "The delimiter"):
        raise Fault("The delimiter cannot be empty.")
    expect(text, str, "What is split")
    scope.spend(PIECE * (text.count(delimiter) if delimiter else len(text) // 2))
    return text.split(delimiter)


def split_and_pick(args: Json, scope: Scope) -> Json:
    if args[1] is None:
        return None
    parts = split(args, scope)
    if len(args) == 2:
        return parts
    if not -len(parts) <= (index := _index(args[2])) < len(parts):
        raise Fault(f"The index must be between 0 and {len(parts) - 1}, not {{}}.", index)
    return parts[index]


def digest(args: Json, scope: Scope) -> str:
    algorithm: str = expect(args[0], str, "The algorithm").lower()
    if algorithm not in hashlib.algorithms_available or algorithm.startswith("shake"):
        raise Fault("There is no algorithm {}." + suggest(algorithm, hashlib.algorithms_guaranteed), algorithm)
    try:
        return hashlib.new(algorithm, expect(args[1], str, "The value").encode("latin-1")).hexdigest()
    except UnicodeError:
        raise Fault("The value may only hold Latin-1 characters.") from None


def base64(args: Json, scope: Scope) -> Json:
    """Whoever sends user data encodes it, so this leaves the text alone."""
    return expect(args, str, "The argument")


def select(args: Json, scope: Scope) -> Json:
    index, collection = args
    if collection is None or collection == "":
        return ""
    if isinstance(collection, str):
        try:
            collection = json.loads(collection)
        except (ValueError, RecursionError):
            raise Fault("{} is not JSON.", collection) from None
    if isinstance(collection, dict):
        return collection.get(expect(index, str, "The key"), "")
    items, position = _optional(collection, list, "What is selected from"), _index(index)
    return items[position] if -len(items) <= position < len(items) else ""


def member_list_to_map(args: Json, scope: Scope) -> JsonMap:
    key_field, value_field = (expect(name, str, "A field name") for name in args[:2])
    members: dict[int, JsonMap] = {}
    for item in [] if args[2] in ("", {}) else expect(args[2], list, "The members"):
        name, equals, value = expect(item, str, "A member").partition("=")
        if not equals:
            raise Fault("A member must look like .member.0.Name=value, not {}.", item)
        number, _, field = name.removeprefix(".member.").partition(".")
        if name.startswith(".member.") and number.isdecimal():
            members.setdefault(_index(number), {})[field] = value
    found = (members[number] for number in sorted(members))
    return {each[key_field]: each[value_field] for each in found if key_field in each and value_field in each}


def repeat(args: Json, scope: Scope, *, over_maps: bool = False, zips: bool = False) -> list[Json]:
    loops = expect(args["for_each"], dict, "for_each")
    if not loops:
        raise Fault("for_each needs at least one placeholder.")
    lists = [
        list(each) if over_maps and isinstance(each, dict) else _optional(each, list, "A value of for_each")
        for each in loops.values()
    ]
    rounds: Iterable[tuple[Json, ...]]
    if zips and not expect(args.get("permutations", True), bool, "permutations"):
        if len({len(each) for each in loops.values() if each is not None}) > 1:
            raise Fault("Without permutations, the lists of for_each must be equally long.")
        rounds, count = zip(*lists, strict=False), min(map(len, lists))
    else:
        rounds, count = itertools.product(*lists), math.prod(map(len, lists))
    scope.spend(count * (32 + 16 * _parts(args["template"])))  # beforehand, so that a refusal costs nothing
    return [_fill(args["template"], list(zip(loops, values, strict=True)), scope) for values in rounds]


def _parts(value: Json) -> int:
    if isinstance(value, dict):
        return 1 + len(value) + sum(map(_parts, value.values()))
    return 1 + sum(map(_parts, value)) if isinstance(value, list) else 1


def _fill(template: Json, pairs: list[tuple[str, Json]], scope: Scope) -> Json:
    if isinstance(template, list):
        return [_fill(item, pairs, scope) for item in template]
    if isinstance(template, dict):
        return {_fill(key, pairs, scope): _fill(item, pairs, scope) for key, item in template.items()}
    if isinstance(template, str):
        for placeholder, value in pairs:
            expect(value, str, "An item of for_each")
            scope.spend(1 + len(template) + template.count(placeholder) * len(value))
            template = template.replace(placeholder, value)
    return template


def map_merge(args: Json, scope: Scope) -> JsonMap:
    maps = [] if args == "" else expect(args, list, "The argument")
    return {key: value for each in maps for key, value in _optional(each, dict, "What is merged").items()}


def map_replace(args: Json, scope: Scope) -> JsonMap:
    given, changes = _optional(args[0], dict, "The input"), _optional(args[1], dict, "The replacements")
    if extra := changes.keys() - {"keys", "values"}:
        raise Fault('The replacements may only have "keys" and "values", not {}.', min(extra))
    keys, values = (_optional(changes.get(part), dict, f'"{part}"') for part in ("keys", "values"))
    result = {}
    for key, value in given.items():
        if (new := keys.get(key)) is not None:
            if isinstance(new, list | dict):
                raise Fault("{} cannot be a key.", new)
            new = new if isinstance(new, str) else json.dumps(new)
            if new != key and (new in given or new in result):
                raise Fault("The new key {} collides with another.", new)
            key = new
        if isinstance(value, str) and value in values:
            value = values[value]
            scope.weigh(value)
        result[key] = value
    return result


def _hashable(value: Json) -> Any:
    """Equal for equal values, so that comparing two lists takes linear time."""
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


def without(args: Json, scope: Scope) -> Json:
    unwanted, items = args
    if not items or (expect(items, list, "What is filtered") and not unwanted):
        return items
    dropped = set(map(_hashable, expect(unwanted, list, "The values to remove")))
    return [item for item in items if _hashable(item) not in dropped]


def list_concat(args: Json, scope: Scope) -> list[Json]:
    return [item for each in expect(args, list, "The argument") for item in _optional(each, list, "What is joined")]


def list_concat_unique(args: Json, scope: Scope) -> list[Json]:
    first: dict[Any, Json] = {}
    for item in list_concat(args, scope):
        first.setdefault(_hashable(item), item)
    return list(first.values())


def contains(args: Json, scope: Scope) -> bool:
    value, items = args
    if isinstance(items, str):
        return expect(value, str, "What is looked for in a string") in items
    return value in expect(items, list, "What is searched")


def equals(args: Json, scope: Scope) -> bool:
    return bool(args[0] == args[1])


def check_url(parts: JsonMap) -> None:
    for name, value in parts.items():
        if name not in URL_PARTS:
            raise Fault(f'"{name}" is not a part of a URL.{suggest(name, URL_PARTS)}')
        if name != "port":
            expect(value, dict if name == "query" else str, f"The {name}")
        elif not isinstance(value, int | str) or not 0 < _index(value, name) < 2**16:
            raise Fault("The port must be an integer from 1 to 65535, not {}.", value)


def make_url(args: Json, scope: Scope) -> str:
    scheme, user, password, host, port, path, query, fragment = (args.get(name, "") for name in URL_PARTS)
    if ":" in scheme:
        raise Fault('The scheme cannot contain ":".')
    login = quote(user, safe="") + (f":{quote(password, safe='')}" if password else "")
    host = quote(host[1:-1] if host.startswith("[") and host.endswith("]") else host, safe=":")
    place = (f"{login}@" if login else "") + (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
    return urlunsplit((scheme, place, quote(path), urlencode(query, safe="/", quote_via=quote_plus), quote(fragment)))


def yaql(args: Json, scope: Scope) -> Json:
    expression = expect(args["expression"], str, "The expression")
    result = confined.yaql(scope.stack.identity.project, expression, args.get("data", {}))
    scope.weigh(result)
    return result
