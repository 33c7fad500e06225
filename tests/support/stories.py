"""Short ways to write the templates of a story, and to read what happened."""


def template(outputs=None, parameters=None, **resources):
    shown = {name: {"value": value} for name, value in (outputs or {}).items()}
    made = {"heat_template_version": "2021-04-16", "resources": resources, "outputs": shown}
    return made | {"parameters": parameters} if parameters else made


def hot(outputs=None, **resources):
    """The same, where an output that is a list stands for the arguments of get_attr."""
    values = {name: attr(*each) if isinstance(each, list) else each for name, each in (outputs or {}).items()}
    return template(values) | {"resources": resources}


def resource(kind, /, after=(), policy=None, **properties):
    made = {"type": kind, "properties": properties, "depends_on": list(after)}
    return made | {"deletion_policy": policy} if policy else made


def thing(**properties):
    return resource("OS::Heat::TestResource", **properties)


def value(given, **options):
    return resource("OS::Heat::Value", value=given, **options)


def net(**properties):
    return resource("OS::Neutron::Net", **properties)


def subnet(cidr="192.0.2.0/24", on="net", **properties):
    return resource("OS::Neutron::Subnet", network=ref(on), cidr=cidr, **properties)


def port(address=None, on="net", within="subnet", **properties):
    fixed = {"subnet": ref(within), **({"ip_address": address} if address else {})}
    return resource("OS::Neutron::Port", network=ref(on), fixed_ips=[fixed], **properties)


def ref(name):
    return {"get_resource": name}


def attr(*path):
    return {"get_attr": list(path)}


async def story(stack, nested_depth=0):
    """The events so far, oldest first, each as "name STATUS". The stack's own name is "stack"."""
    events = await stack.events(sort_dir="asc", nested_depth=nested_depth)
    return [
        f"{'stack' if event['resource_name'] == stack.name else event['resource_name']} {event['resource_status']}"
        for event in events
    ]


async def statuses(stack, nested_depth=0):
    return sorted(f"{each['resource_name']} {each['resource_status']}" for each in await stack.resources(nested_depth))


async def ids(stack, nested_depth=0):
    listed = await stack.resources(nested_depth)
    return {each["resource_name"]: each["physical_resource_id"] for each in listed if not each.get("outgoing")}


async def surviving(cloud, *object_ids):
    """Those of these networks, subnets and ports that the cloud still has."""
    listed = [await cloud.list("network", f"/{kind}", kind) for kind in ("networks", "subnets", "ports")]
    return {found["id"] for page in listed for found in page} & set(object_ids)


def in_order(events, *expected):
    remaining = iter(events)
    return all(each in remaining for each in expected)
