"""Moves and imports leave the object as it is."""

from tests.support.compute import remove_image, upload_image
from tests.support.plans import apply, lines, objects, plan
from tests.support.stories import attr, net, port, ref, resource, subnet, surviving, template, thing

FLAT = template(net=net(), subnet=subnet(), port=port("192.0.2.9"))


async def refusal(stack, wanted, **body):
    answer = await stack.client.request("POST", f"{stack.path}/plan", json={"template": wanted, **body})
    assert 400 <= answer.status < 500
    return answer.json["error"]["message"]


async def test_resources_move_into_a_new_nested_stack_and_out_again(stoker, cloud):
    stack = await stoker.create(FLAT)
    before = await objects(stack)
    files = {"inner.yaml": template({"net": ref("lan"), "subnet": ref("subnet")}, lan=net(), subnet=subnet(on="lan"))}
    fixed = [{"subnet": attr("inner", "subnet"), "ip_address": "192.0.2.9"}]
    split = template(
        inner=resource("inner.yaml"), port=resource("OS::Neutron::Port", network=attr("inner", "net"), fixed_ips=fixed)
    )

    planned = await apply(stack, split, files=files, moves={"net": "inner/lan", "subnet": "inner/subnet"})

    assert {path: (line["action"], line["moved_from"]) for path, line in lines(planned).items()} == {
        "inner/lan": ("none", "net"),
        "inner/subnet": ("none", "subnet"),
    }
    assert (await objects(stack))["inner/lan"] == before["net"]
    await apply(stack, FLAT, moves={"inner/lan": "net", "inner/subnet": "subnet"})
    assert await objects(stack) == before
    await stack.delete()
    assert await surviving(cloud, *before.values()) == set()


async def test_a_nested_stack_is_renamed_with_its_protection(stoker):
    files = {"inner.yaml": template(a=thing())}
    stack = await stoker.create(template(old=resource("inner.yaml")), files=files)
    before = await objects(stack)
    await stoker.ok("PUT", f"{stack.path}/protection?path=old/a")

    await apply(stack, template(new=resource("inner.yaml")), files=files, moves={"old": "new"})

    assert await objects(stack) == {"new": before["old"], "new/a": before["old/a"]}
    assert (await stoker.ok("DELETE", f"{stack.path}/protection?path=new/a"))["protected"] == []


async def test_a_failed_move_is_not_rolled_back_at_the_cost_of_the_object(stoker):
    stack = await stoker.create(template(old=thing()), disable_rollback=False)
    before = await objects(stack)

    await apply(stack, template(new=thing(), bad=thing(fail=True)), moves={"old": "new"}, expect="UPDATE_FAILED")

    assert (await objects(stack))["new"] == before["old"]


async def test_a_move_that_would_not_keep_the_object_is_refused(stoker):
    stack = await stoker.create(template(a=thing(), b=thing()))

    assert "no resource c" in await refusal(stack, template(b=thing()), moves={"a": "c"})
    assert "already" in await refusal(stack, template(b=thing()), moves={"a": "b"})
    assert "update_replace_value" in await refusal(stack, template(c=thing(update_replace_value="x")), moves={"a": "c"})


async def test_an_imported_object_is_brought_to_its_definition_and_then_belongs_to_the_stack(stoker, cloud):
    network = (await cloud.post("network", "/networks", {"network": {"name": "by hand"}}))["network"]["id"]
    made = await cloud.post(
        "network", "/subnets", {"subnet": {"network_id": network, "cidr": "192.0.2.0/24", "ip_version": 4}}
    )
    imports = {"net": network, "subnet": made["subnet"]["id"]}
    stack = await stoker.create(template())
    wanted = template(net=net(name="managed"), subnet=subnet())
    assert "cidr" in await refusal(stack, template(net=net(), subnet=subnet("198.51.100.0/24")), imports=imports)
    assert "Cannot import" in await refusal(stack, wanted, imports={"net": imports["subnet"]})

    planned = await apply(stack, wanted, imports=imports)

    assert [(each["before"], each["after"]) for each in lines(planned)["net"]["properties"]] == [("by hand", "managed")]
    assert await objects(stack) == imports
    assert (await plan(stack, wanted, converge=True))["settled"]
    assert "belongs to a resource" in await refusal(stack, template(other=net()), imports={"other": network})
    await stack.delete()
    assert await surviving(cloud, network) == set()


async def test_an_imported_server_takes_the_port_that_was_made_for_it_along(stoker, cloud, names):
    def server(policy=None):
        given = {"image": names.image, "flavor": names.flavor, "networks": [{"subnet": ref("subnet")}]}
        return template(net=net(), subnet=subnet(), server=resource("OS::Nova::Server", policy=policy, **given))

    stack = await stoker.create(server("Retain"))
    made = await objects(stack)
    await stack.update(template(net=net(), subnet=subnet()))
    await apply(stack, server(), imports={"server": made["server"]})
    await stack.delete()
    assert await surviving(cloud, made["net"]) == set()


async def test_an_import_belongs_to_the_stack_only_once_its_update_has_succeeded(stoker, cloud):
    owned, lent = [(await cloud.post("network", "/networks", {"network": {}}))["network"]["id"] for _ in range(2)]
    stack = await stoker.create(template())
    await apply(stack, template(owned=net()), imports={"owned": owned})

    doomed = template(owned=net(), lent=net(), bad=thing(fail=True))
    await apply(stack, doomed, imports={"lent": lent}, expect="UPDATE_FAILED")
    await stack.delete()

    assert await surviving(cloud, owned, lent) == {lent}
    await cloud.delete("network", f"/networks/{lent}")


async def test_a_move_cannot_slip_out_of_a_protected_nested_stack(stoker):
    stack = await stoker.create(template(inner=resource("inner.yaml")), files={"inner.yaml": template(a=thing())})
    await stoker.ok("PUT", f"{stack.path}/protection?path=inner")

    flat = template(inner=resource("inner.yaml"), a=thing())

    assert "protected" in await refusal(stack, flat, files={"inner.yaml": template()}, moves={"inner/a": "a"})


async def test_a_protection_moves_onto_one_that_a_resource_which_was_never_made_left_behind(stoker):
    never = template(a=thing(), bad=thing(fail=True, after=["a"]), b=thing(after=["bad"]))
    stack = await stoker.create(never, expect="CREATE_FAILED")
    for path in "ab":
        await stoker.ok("PUT", f"{stack.path}/protection?path={path}")

    await apply(stack, template(b=thing()), moves={"a": "b"})

    assert (await stoker.ok("DELETE", f"{stack.path}/protection?path=b"))["protected"] == []


async def test_a_nested_stack_that_is_not_there_neither_moves_nor_takes_anything_in(stoker):
    files = {"inner.yaml": template(a=thing())}
    stack = await stoker.create(template(inner=resource("inner.yaml"), a=thing()), files=files)
    await (await stack.child("inner")).delete()
    renamed = template(new=resource("inner.yaml"))

    assert "has been deleted" in await refusal(stack, renamed, files=files, moves={"inner": "new"})
    assert "has been deleted" in await refusal(stack, renamed, files=files, moves={"a": "inner/a"})
    assert "between two states" in await refusal(stack, renamed, files=files, moves={"a": "x/a", "x": "new"})


async def test_an_import_may_erase_what_its_plan_showed(stoker, cloud, sandbox, names):
    def server(image, policy=None):
        on = [{"network": names.network}]
        return template(
            server=resource("OS::Nova::Server", policy=policy, image=image, flavor=names.flavor, networks=on)
        )

    first = await stoker.create(server(names.image, "Retain"))
    imports = await objects(first)
    await first.delete()
    other = await upload_image(cloud)
    stack = await stoker.create(template())

    planned = await apply(stack, server(other), imports=imports)

    assert lines(planned)["server"]["data_loss"]
    assert await objects(stack) == imports
    await remove_image(cloud, other)
