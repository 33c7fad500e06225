"""What is protected is neither deleted nor replaced, whichever client asks."""

from tests.support.plans import lines, objects, plan
from tests.support.stories import attr, ref, resource, template, thing

FILES = {
    "inner.yaml": template(None, {"given": {"type": "string"}}, db=thing(update_replace_value={"get_param": "given"}))
}


def wanted(seed="a", given=None, **more):
    return template(
        first=thing(update_replace_value=seed), inner=resource("inner.yaml", given=given or ref("first")), **more
    )


async def protect(stack, path="", method="PUT"):
    return (await stack.client.ok(method, f"{stack.path}/protection", params={"path": path}))["protected"]


async def test_a_replacement_or_deletion_is_refused_before_anything_changes(stoker):
    stack = await stoker.create(wanted(), files=FILES)
    assert await protect(stack, "inner/db") == ["inner/db"]

    answers = [
        await stoker.request("PUT", stack.path, json={"template": wanted("b"), "files": FILES}),
        await stoker.request("PUT", stack.path, json={"template": template()}),
        await stoker.request("PUT", f"{stack.path}/preview", json={"template": template()}),
        await stoker.request("DELETE", stack.path),
        await stoker.request("DELETE", (await stack.child("inner")).path),
    ]

    assert [(each.status, each.json["error"]["type"]) for each in answers] == [(409, "ResourceProtected")] * 5
    assert await stack.status() == "CREATE_COMPLETE"
    assert lines(await plan(stack, wanted("b"), files=FILES))["inner/db"]["protected"]
    await stack.update(wanted(other=thing()), files=FILES)
    await stack.update(wanted(), files=FILES)
    assert await protect(stack, "inner/db", "DELETE") == []
    await stack.delete()


async def test_where_it_is_known_only_later_the_resource_fails_untouched(stoker):
    stack = await stoker.create(wanted(given="a"), files=FILES)
    before = await objects(stack)
    await protect(stack, "inner")

    late = wanted(given=attr("word", "value"), word=resource("OS::Heat::RandomString"))
    await stack.update(late, files=FILES, expect="UPDATE_FAILED")

    assert "protected" in await stack.reason()
    assert (await objects(stack))["inner/db"] == before["inner/db"]
    assert (await (await stack.child("inner")).resource("db"))["resource_status"] == "CREATE_COMPLETE"
    await protect(stack, "inner", "DELETE")


async def test_a_protected_stack_can_still_roll_back_what_an_update_added(stoker):
    stack = await stoker.create(template(a=thing()))
    await protect(stack)

    growing = template(a=thing(), b=thing(), c=thing(fail=True, after=["b"]))
    await stack.update(growing, disable_rollback=False, expect="ROLLBACK_COMPLETE")

    assert list(await objects(stack)) == ["a"]
    assert (await stoker.request("PUT", f"{stack.path}/protection?path=nothing")).status == 404
    await protect(stack, method="DELETE")
