"""Why, retry and history."""

from stoker.engine.store import pruning
from tests.support.plans import apply, objects
from tests.support.stories import net, resource, subnet, template, thing
from tests.support.waiting import eventually


def nested(inner, **more):
    files = {"inner.yaml": template(broken=inner, next=thing(after=["broken"]))}
    outer = template(inner=resource("inner.yaml"), later=thing(after=["inner"]), aside=thing())
    return {"template": outer, "files": files, **more}


async def why(stack):
    return await stack.client.ok("GET", f"{stack.path}/why")


async def test_the_root_cause_is_found_below_with_what_it_blocked(stoker, cloud):
    stack = await stoker.create(
        **nested(resource("OS::Neutron::Net", value_specs={"no_such_field": 1})), expect="CREATE_FAILED"
    )

    found = await why(stack)

    [cause] = found["causes"]
    assert (cause["path"], cause["type"]) == ("inner/broken", "OS::Neutron::Net")
    assert cause["request_id"].startswith("req-")
    assert (found["blocked"], found["retry"]) == (["inner/next", "later"], {"revision": 1})


async def test_the_cause_is_still_known_after_a_rollback(stoker):
    stack = await stoker.create(**nested(thing(fail=True)), disable_rollback=False, expect="ROLLBACK_COMPLETE")

    assert [cause["path"] for cause in (await why(stack))["causes"]] == ["inner/broken"]


async def test_a_running_stack_says_what_it_waits_for(stoker):
    hooked = {"resource_registry": {"resources": {"inner": {"broken": {"hooks": "pre-create"}}}}}
    stack = await stoker.create(**nested(thing(), environment=hooked), expect=None)

    async def paused():
        waiting = [(each["path"], each["for"]) for each in (await why(stack))["waiting"]]
        return waiting == [("inner/broken", "the hook pre-create to be cleared")]

    await eventually(paused)
    assert (await why(stack))["queued"] == 2


async def test_a_retry_keeps_what_was_finished(stoker, cloud):
    rival = await stoker.create(template(net=net(), subnet=subnet()))
    overlapping = resource("OS::Neutron::Subnet", ["done"], network=await rival.physical_id("net"), cidr="192.0.2.0/24")
    stack = await stoker.create(template(done=thing(), subnet=overlapping), expect="CREATE_FAILED")
    before = await objects(stack)
    await rival.update(template(net=net()))

    await stoker.ok("POST", f"{stack.path}/retry")

    await stack.wait("UPDATE_COMPLETE")
    assert (await objects(stack))["done"] == before["done"]
    assert (await stoker.request("POST", f"{stack.path}/retry")).status == 409


async def test_history_lists_compares_and_goes_back(stoker):
    def wanted(**properties):
        return template(
            {"a": {"get_attr": ["a", "output"]}}, {"word": {"type": "string", "hidden": True}}, a=thing(**properties)
        )

    stack = await stoker.create(wanted(value="one"), parameters={"word": "swordfish"})
    await stack.update(wanted(fail=True), parameters={"word": "marlinspike"}, expect="UPDATE_FAILED")

    await apply(stack, revision=1, note="Back")

    listed = (await stoker.ok("GET", f"{stack.path}/history"))["revisions"]
    assert [(each["number"], each["outcome"], each["note"]) for each in listed] == [
        (1, "CREATE_COMPLETE", ""),
        (2, "UPDATE_FAILED", ""),
        (3, "UPDATE_COMPLETE", "Back"),
    ]
    assert await stack.outputs() == {"a": "one"}
    first, second = [(await stoker.ok("GET", f"{stack.path}/history/{n}"))["revision"]["diff"] for n in (1, 2)]
    assert "-      value: one\n+      fail: true" in second
    assert "swordfish" not in first + second


async def test_the_oldest_revision_that_is_kept_can_be_shown(start_stoker):
    stoker = await start_stoker(keep_revisions=1)
    stack = await (await stoker.create(template())).update(template(a=thing()))
    await pruning.prune(stoker.engine.database, stoker.engine.settings)

    revision = (await stoker.ok("GET", f"{stack.path}/history/2"))["revision"]

    assert (revision["against"], "+  a:" in revision["diff"]) == (0, True)
