from tests.support.optional import drifted, writer
from tests.support.stories import ref

template = writer("Zun")
NO_NETWORK = {"allocate_network": "none"}


def app(**properties):
    networks = {}
    for name, cidr in ("front", "10.8.1.0/24"), ("back", "10.8.2.0/24"):
        networks[name] = ("OS::Neutron::Net", {"name": f"zun-{name}"})
        networks[f"{name}_subnet"] = ("OS::Neutron::Subnet", {"network": ref(name), "cidr": cidr})
    port = ("OS::Neutron::Port", {"network": ref("back"), "fixed_ips": [{"ip_address": "10.8.2.5"}]})
    container = ("Container", {"image": "cirros"} | properties)
    return template({"addresses": ["app", "addresses"]}, app=container, port=port, **networks)


async def addresses(stack):
    shown = (await stack.outputs())["addresses"]
    return {name: [each["addr"] for each in shown[name]] for name in shown if name.startswith("zun-")}


async def test_a_container_runs_and_moves_between_networks_in_place(stoker, sandbox):
    fixed = {"command": "sh -c 'sleep 9'", "environment": {"PORT": 80}, "restart_policy": "on-failure:3"}
    stack = await stoker.create(app(**fixed, networks=[{"network": ref("front"), "fixed_ip": "10.8.1.5"}]))
    container = sandbox.objects("zun_containers")[await stack.physical_id("app")]
    assert (container["status"], container["command"]) == ("Running", ["sh", "-c", "sleep 9"])
    assert container["restart_policy"] == {"Name": "on-failure", "MaximumRetryCount": "3"}
    assert await addresses(stack) == {"zun-front": ["10.8.1.5"]}

    sandbox.pace("zun_containers", ready=0.02)
    both = [{"network": ref("front"), "fixed_ip": "10.8.1.6"}, {"port": ref("port")}]
    await stack.update(app(**fixed, networks=both, memory=256))
    assert await stack.physical_id("app") == container["id"] and container["memory"] == 256
    assert await addresses(stack) == {"zun-front": ["10.8.1.6"], "zun-back": ["10.8.2.5"]}
    assert await drifted(stack) == set()

    container["status"] = "Paused"
    await stack.delete()
    assert container["id"] not in sandbox.objects("zun_containers")


async def test_a_successor_takes_over_the_port_unless_that_would_erase_a_volume(stoker, sandbox):
    plugged = {"networks": [{"port": ref("port")}]}
    stack = await stoker.create(app(**plugged))
    await stack.update(app(**plugged, mounts=[{"mount_path": "/data", "volume_size": 1}]))
    second = await stack.physical_id("app")
    assert sandbox.objects("ports")[await stack.physical_id("port")]["device_id"] == second
    await stack.update(app(**plugged), expect="UPDATE_FAILED")
    assert "the volumes that were made for it" in await stack.reason() and second in sandbox.objects("zun_containers")


async def test_a_container_that_cannot_start_fails_with_zuns_reason(stoker, sandbox):
    stack = await stoker.create(template(app=("Container", {"image": "missing"})), expect="CREATE_FAILED")
    assert "The image could not be found" in await stack.reason()
    await stack.delete()


async def test_a_mount_that_zun_would_refuse_leaves_no_container_or_names_it(stoker, sandbox, names):
    def mounting(**mount):
        return template(app=("Container", {"image": "cirros", "mounts": [{"mount_path": "/data", **mount}]}))

    before = set(sandbox.objects("zun_containers"))
    holder = await stoker.create(
        template(
            disk=("OS::Cinder::Volume", {"size": 1}),
            web=("OS::Nova::Server", {"image": names.image, "flavor": names.flavor, "networks": [NO_NETWORK]}),
            mount=("OS::Cinder::VolumeAttachment", {"volume_id": ref("disk"), "instance_uuid": ref("web")}),
        )
    )
    stack = await stoker.create(mounting(volume_id=await holder.physical_id("disk")), expect="CREATE_FAILED")
    assert "is in use" in await stack.reason()
    assert sandbox.objects("zun_containers").keys() <= before

    stack = await stoker.create(mounting(volume_size=5000), expect="CREATE_FAILED")
    [kept] = sandbox.objects("zun_containers").keys() - before
    assert f"kept it as {kept}" in await stack.reason()
