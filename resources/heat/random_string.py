"""OS::Heat::RandomString: a password or token that is made once and then kept."""

import secrets
import string
from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap, is_known

ALPHABETS = {
    "lettersdigits": string.ascii_letters + string.digits,
    "letters": string.ascii_letters,
    "lowercase": string.ascii_lowercase,
    "uppercase": string.ascii_uppercase,
    "digits": string.digits,
    "hexdigits": string.digits + "ABCDEF",
    "octdigits": string.octdigits,
}
AT_LEAST = Property("integer", "The fewest characters to take from it.", default=1, range=(1, 512))

_random = secrets.SystemRandom()


def quotas(properties: JsonMap) -> list[tuple[str, int]]:
    """Each alphabet, with the number of characters that must come from it."""
    return [(ALPHABETS[entry["class"]], entry["min"]) for entry in properties["character_classes"]] + [
        (entry["sequence"], entry["min"]) for entry in properties.get("character_sequences", ())
    ]


def generate(length: int, wanted: list[tuple[str, int]]) -> str:
    chosen = [letter for alphabet, count in wanted for letter in _random.choices(alphabet, k=count)]
    # A set, so that a character in two alphabets is no likelier than any other.
    pool = list({letter for alphabet, _ in wanted for letter in alphabet}) or ALPHABETS["lettersdigits"]
    chosen += _random.choices(pool, k=length - len(chosen))
    _random.shuffle(chosen)
    return "".join(chosen)


class RandomString(ResourceType):
    description = "A random text, such as a password. It changes only when one of its properties does."
    effects = False
    properties = {
        "length": Property("integer", "How many characters it has.", default=32, range=(1, 512)),
        "sequence": Property("string", "One class of characters.", allowed=tuple(ALPHABETS), support="hidden"),
        "character_classes": Property(
            "list",
            "Named alphabets to draw from.",
            default=[{"class": "lettersdigits", "min": 1}],
            items=Property(
                "map",
                fields={
                    "class": Property("string", "The alphabet.", default="lettersdigits", allowed=tuple(ALPHABETS)),
                    "min": AT_LEAST,
                },
            ),
        ),
        "character_sequences": Property(
            "list",
            "Alphabets of your own to draw from.",
            items=Property(
                "map", fields={"sequence": Property("string", "The characters.", required=True), "min": AT_LEAST}
            ),
        ),
        "salt": Property("string", "Change it to get a new text."),
    }
    attributes = {"value": Attribute("string", "The text.", secret=True)}

    def translate(self, properties: JsonMap) -> JsonMap:
        sequence, classes = properties.get("sequence"), properties.get("character_classes") or []
        if not (isinstance(sequence, str) and sequence in ALPHABETS and isinstance(classes, list)):
            return properties
        others = {name: value for name, value in properties.items() if name != "sequence"}
        return others | {"character_classes": [*classes, {"class": sequence, "min": 1}]}

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if not is_known(properties | {"salt": None}):
            return
        wanted = quotas(properties)
        if sum(count for _, count in wanted) > properties["length"]:
            yield "The minimums of character_classes and character_sequences add up to more than the length."
        if not all(alphabet for alphabet, _ in wanted):
            yield "A sequence in character_sequences is empty."

    def reference(self, resource: Existing) -> Json:
        return resource.data.get("value")

    async def create(self, resource: Draft) -> str:
        resource.data["value"] = generate(resource.properties["length"], quotas(resource.properties))
        return resource.physical_name

    async def observe(self, resource: Existing) -> JsonMap:
        return {"value": resource.data.get("value")}

    async def attribute(self, resource: Existing, name: str) -> Json:
        return resource.data.get(name)
