"""OS::Heat::ResourceGroup: numbered copies of one definition."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping

from stoker.resources.composite import Child, Nested, Outline
from stoker.resources.contract import Existing
from stoker.resources.heat import group
from stoker.resources.outcomes import Failed
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import UNKNOWN, Json, JsonMap, Path, leaves, select


def _with_index(value: Json, marker: str, index: str) -> Json:
    if isinstance(value, str):
        return value.replace(marker, index)
    if isinstance(value, dict):
        return {key: _with_index(item, marker, index) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_index(item, marker, index) for item in value]
    return value


def _copies(properties: JsonMap, names: Iterable[str]) -> Iterator[tuple[str, JsonMap]]:
    given, marker = properties["resource_def"], properties["index_var"]
    shared = group.member_definition(given["type"], given.get("properties"), metadata=given.get("metadata"))
    varies = any(isinstance(leaf, str) and marker in leaf for leaf in leaves(shared.get("properties")))
    for name in names:
        yield name, shared | {"properties": _with_index(shared["properties"], marker, name)} if varies else shared


def _numbers(skipping: Collection[str]) -> Iterator[str]:
    return (name for name in map(str, itertools.count()) if name not in skipping)


def _named_for_removal(outline: Outline) -> dict[str, str | None]:
    """Each entry of the removal policies, with the member that it means, or None.

    An entry keeps the meaning that it had, since the member that it named is gone by the next update.
    """
    meanings = {
        alias: member.name
        for member in outline.members
        for alias in (member.physical_id, member.reference)
        if isinstance(alias, str)
    }
    meanings |= {name: name for name in (*outline.data.get("removed", ()), *(m.name for m in outline.members))}
    earlier = outline.data.get("named", {})
    policies = outline.properties["removal_policies"]
    entries = [str(entry) for policy in policies if policy for entry in policy.get("resource_list", ())]
    return {
        entry: meanings.get(entry) or earlier.get(entry) or (entry if outline.creating else None) for entry in entries
    }


def _vacant_numbers(outline: Outline) -> set[str]:
    """The numbers that no member may have. It notes them in `data`, and gives the same answer when asked again."""
    data, count = outline.data, outline.properties["count"]
    if outline.adopting and "removed" not in data:  # Heat's export tells of removals only by the gaps that they left
        outline.make_room(highest := max((int(name) for name in outline.adopting if name.isdecimal()), default=0))
        data["removed"] = list(set(map(str, range(highest))).difference(outline.adopting))
    named = _named_for_removal(outline)
    before = set(data.get("removed", ()))
    removed = {name for name in named.values() if name is not None}
    unnamed_losses = data.get("count", count) - count - len(removed - before)
    strangers = [entry for entry, name in named.items() if name is None and entry not in data.get("named", {})]
    if strangers and unnamed_losses > 0:
        raise Failed(
            f"The removal policies name {', '.join(strangers)}, which matches no member of the group. "
            "Nothing was removed, since other members would have gone instead."
        )
    if outline.properties["removal_policies_mode"] == "append":
        removed |= before

    # Failed members are the first to go. Their numbers stay vacant only until the group grows again.
    shed = sorted(data.get("shed", ()), key=int)[max(-unnamed_losses, 0) :]
    failed = [m.name for m in outline.members if m.failed and m.name not in removed and m.name not in shed]
    shed += sorted(failed, key=int, reverse=True)[: max(unnamed_losses, 0)]
    data.update(count=count, named=named, shed=shed, removed=sorted(removed, key=lambda name: (len(name), name)))
    return removed.union(shed)


class ResourceGroup(group.Group):
    description = "A number of resources made from one definition, in a nested stack."
    properties = {
        "count": Property("integer", "How many members there are.", default=1, update=True, range=(0, None)),
        "index_var": Property(
            "string", "Stands for a member's number in its properties.", default="%index%", length=(3, None)
        ),
        "resource_def": Property(
            "map",
            "What each member is.",
            required=True,
            update=True,
            fields={
                "type": Property("string", "The members' type.", required=True),
                "properties": Property("map", "Their properties."),
                "metadata": Property("map", "Their metadata."),
            },
        ),
        "removal_policies": Property(
            "list",
            "Members to remove. Their numbers are not used again.",
            default=[],
            update=True,
            items=Property(
                "map", fields={"resource_list": Property("list", "Members, by number or by id.", default=[])}
            ),
        ),
        "removal_policies_mode": Property(
            "string",
            "Whether the policies add to the numbers removed so far, or take their place.",
            default="append",
            update=True,
            allowed=("append", "update"),
        ),
    }
    attributes = {
        "refs": group.REFS,
        "refs_map": group.REFS_MAP,
        "attributes": group.BY_NAME,
        "removed_rsrc_list": Attribute("list", "The numbers that removal policies have taken out.", live=True),
    }
    update_policy = {"rolling_update": group.ROLLING_UPDATE, "batch_create": group.BATCH_CREATE}

    def definitions(self, outline: Outline) -> dict[str, JsonMap]:
        outline.make_room(outline.properties["count"])
        names = itertools.islice(_numbers(_vacant_numbers(outline)), outline.properties["count"])
        return dict(_copies(outline.properties, names))

    def spares(self, outline: Outline, wanted: Mapping[str, JsonMap]) -> Iterable[tuple[str, JsonMap]]:
        taken = {*wanted, *outline.data.get("removed", ()), *(member.name for member in outline.members)}
        return _copies(outline.properties, _numbers(taken))

    def sample(self, outline: Outline) -> tuple[Child, int] | None:
        given = outline.properties
        if given["count"] == 0 or UNKNOWN in (select(given, ("resource_def", "type")), given["index_var"]):
            return None
        return group.child_of(dict(_copies(given, ["0"]))), 1 if given["count"] is UNKNOWN else given["count"]

    async def read(self, resource: Existing, nested: Nested, path: Path) -> Json:
        if path[0] == "removed_rsrc_list":
            return select(resource.data.get("removed", []), path[1:])
        return await super().read(resource, nested, path)
