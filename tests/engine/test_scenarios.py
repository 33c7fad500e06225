"""Known ways for an orchestrator to go wrong that no one part's tests cover."""

import asyncio

from tests.support.compute import remove_image, upload_image
from tests.support.groups import members
from tests.support.plans import lines, plan
from tests.support.stories import attr, net, port, resource, subnet, template, thing

LAUGHS = "a0: &a0 [ha]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


async def test_one_failed_member_does_not_cost_its_siblings_their_objects(stoker, sandbox):
    member = {"type": "OS::Cinder::Volume", "properties": {"size": 1}}
    wanted = template(group=resource("OS::Heat::ResourceGroup", count=3, resource_def=member))
    stack = await stoker.create(wanted)
    before = await members(stack)
    del sandbox.objects("volumes")[before["1"]]
    await stack.act("check", expect="CHECK_FAILED")

    await stack.update(wanted)

    after = await members(stack)
    assert [name for name in sorted(before) if after[name] != before[name]] == ["1"]


async def test_a_live_attribute_follows_the_cloud(stoker, sandbox):
    stack = await stoker.create(template({"status": attr("port", "status")}, net=net(), subnet=subnet(), port=port()))
    assert await stack.outputs() == {"status": "DOWN"}

    sandbox.objects("ports")[await stack.physical_id("port")]["status"] = "ACTIVE"

    assert await stack.outputs() == {"status": "ACTIVE"}


async def test_a_type_that_one_project_registers_is_unknown_to_another(stoker):
    using = template(a=resource("My::Type"))
    environment = {"resource_registry": {"My::Type": "mine.yaml"}}
    await stoker.create(using, environment=environment, files={"mine.yaml": template(b=thing())})
    other = stoker.as_project()

    assert "My::Type" not in (await other.ok("GET", "/resource_types"))["resource_types"]
    assert "could not be found" in await other.refusal(using)
    assert await other.refusal(using, environment=environment)


async def test_templates_that_expand_without_end_are_refused_while_others_are_served(stoker):
    itself = template(again=resource("itself.yaml"))

    laughs, recursion, stack = await asyncio.gather(
        stoker.refusal(f"heat_template_version: 2021-04-16\n{LAUGHS}"),
        stoker.refusal(itself, files={"itself.yaml": itself}),
        stoker.create(template(a=thing())),
    )

    assert "expands to more than" in laughs
    assert "Recursion depth" in recursion
    assert await stack.status() == "CREATE_COMPLETE"


async def test_a_plan_names_the_disk_that_a_new_image_would_wipe_in_a_nested_stack(stoker, cloud, names):
    def files(image):
        networks = [{"network": names.network}]
        server = resource("OS::Nova::Server", image=image, flavor=names.flavor, networks=networks)
        return {"child.yaml": template(server=server, beside=thing())}

    outer = template(child=resource("child.yaml"), other=thing())
    stack = await stoker.create(outer, files=files(names.image))
    image = await upload_image(cloud)

    found = lines(await plan(stack, outer, files=files(image)))

    await remove_image(cloud, image)
    assert {path: line["data_loss"] for path, line in found.items() if path != "child"} == {
        "child/server": "its root disk, which is rebuilt"
    }
    assert "image" in str(found["child/server"])
