"""100 ports and 20 servers with volumes on the cloud OS_CLOUD: time, cloud calls and the orchestrator's CPU.

Calls are counted in the services' access logs, as the lines that --pattern finds, so use a project that nothing else
uses. The default fits oslo.log's usual format. It leaves out Keystone, whose log names no project. A call is the
orchestrator's own unless its global request id is that of a call in another log, as when Nova asks Neutron. Neutron
logs some of the calls that overlap under the ids of another, so its share is only close. Nova's calls to Glance name
no cause, and count against either side.
"""

import argparse
import contextlib
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import openstack
from openstack.connection import Connection

from benchmarks.harness import add_baseline, cpu_spent, marked, options, require, run, table
from benchmarks.private import private_servers
from benchmarks.stackbench import Json, Server, fresh, sized, template

PATTERN = r'\[(?P<cause>\S+) (?P<id>req-\S+) \S+ {project} .*"(?P<call>[A-Z]+ [^ ?]+)\S* HTTP/'
ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){4}[0-9a-f]{8}")
BACKING = re.compile("postgres|mariadb|mysql|rabbit|memcache", re.IGNORECASE)  # in the name of a process
POLL_SECONDS = 0.5  # of the stack's status, which costs the orchestrator CPU too


@dataclass
class Cost:
    seconds: dict[str, float] = field(default_factory=dict)
    calls: Counter[str] = field(default_factory=Counter)
    passed_on: int = 0  # calls that the services made to each other because of those
    cpu: Counter[str] = field(default_factory=Counter)


def workload(given: argparse.Namespace, name: str, ports: int, servers: int) -> Json:
    """Each server has one of the ports, and a volume attached."""

    def resource(kind: str, **properties: object) -> Json:
        return {"type": f"OS::{kind}", "properties": properties}

    def ref(other: str) -> Json:
        return {"get_resource": other}

    resources = {
        "net": resource("Neutron::Net", name=name),
        "subnet": resource("Neutron::Subnet", network=ref("net"), cidr="10.77.0.0/16"),
    }
    for n in range(ports):
        addresses = [{"subnet": ref("subnet")}]
        resources[f"port{n}"] = resource("Neutron::Port", name=name, network=ref("net"), fixed_ips=addresses)
    for n in range(servers):
        boot = {"image": given.image, "flavor": given.flavor, "networks": [{"port": ref(f"port{n}")}]}
        resources[f"server{n}"] = resource("Nova::Server", name=name, **boot)
        resources[f"volume{n}"] = resource("Cinder::Volume", name=name, size=1)
        ends = {"instance_uuid": ref(f"server{n}"), "volume_id": ref(f"volume{n}")}
        resources[f"attachment{n}"] = resource("Cinder::VolumeAttachment", **ends)
    return template(resources, {})


def census(cloud: Connection, name: str) -> Counter[str]:
    return Counter(
        [
            *("network" for _ in cloud.network.networks(name=name)),
            *("port in use" if port.device_id else "port" for port in cloud.network.ports(name=name)),
            *(f"server {server.status}" for server in cloud.compute.servers(name=name) if server.status != "DELETED"),
            *(f"volume {volume.status}" for volume in cloud.block_storage.volumes(name=name)),
        ]
    )


class Trial:
    def __init__(self, given: argparse.Namespace) -> None:
        self.given, self.cloud = given, openstack.connect(os.environ["OS_CLOUD"])
        self.project = self.cloud.current_project_id

    def measure(self, url: str, processes: Mapping[str, int]) -> Cost:
        server = Server(url, {"X-Auth-Token": self.cloud.auth_token}, 1800, POLL_SECONDS)
        self._build_and_delete(server, processes, 1, 1)  # lets it load its code and log in
        return self._build_and_delete(server, processes, sized(100, self.given.scale), sized(20, self.given.scale))

    def _build_and_delete(self, server: Server, processes: Mapping[str, int], ports: int, servers: int) -> Cost:
        name, cost, stacks = f"bench-{fresh()}", Cost(), []
        expected = Counter(dict.fromkeys(["port in use", "server ACTIVE", "volume in-use"], servers))
        try:
            with self._counted(cost, "create", processes):
                stacks.append(server.submit({"template": workload(self.given, name, ports, servers)}))
                server.settle(stacks, "CREATE", time.perf_counter())
            found = census(self.cloud, name)
            require(found == expected + Counter(network=1, port=ports - servers), f"the cloud holds {found}")
        finally:
            if stacks:
                with self._counted(cost, "delete", processes):
                    server.delete(stacks)
        require(not (left := census(self.cloud, name)), f"the cloud still holds {left}")
        return cost

    @contextlib.contextmanager
    def _counted(self, cost: Cost, phase: str, processes: Mapping[str, int]) -> Iterator[None]:
        time.sleep(1)  # a call is logged after it is answered, and those of the census must not count
        pattern = re.compile(self.given.pattern.replace("{project}", self.project))
        offsets, began = {log: log.stat().st_size for log in self.given.log}, time.perf_counter()
        with cpu_spent(processes) as spent:
            yield
        cost.seconds[phase] = time.perf_counter() - began
        cost.cpu.update(spent)
        logged = []
        for log, offset in offsets.items():
            with log.open(errors="replace") as lines:
                lines.seek(offset)
                logged += [(log, found) for line in lines if (found := pattern.search(line))]
        # Cinder's client gives its own last call as the cause, so only a cause in another log counts.
        logs = {found["id"]: log for log, found in logged}
        own = [ID.sub("ID", found["call"]) for log, found in logged if logs.get(found["cause"], log) == log]
        cost.calls.update(own)
        cost.passed_on += len(logged) - len(own)


def summary(ours: Cost, *theirs: Cost) -> Iterator[list[str]]:
    for title, of, target in (
        ("create, s", lambda cost: cost.seconds["create"], 1),
        ("delete, s", lambda cost: cost.seconds["delete"], 1),
        ("cloud calls", lambda cost: cost.calls.total(), 2),
        ("with those between services", lambda cost: cost.calls.total() + cost.passed_on, 0),
        ("CPU, s", lambda cost: cost.cpu.total(), 20),
        ("without database and broker", lambda cost: sum(s for n, s in cost.cpu.items() if not BACKING.search(n)), 0),
    ):
        if of(ours):
            ratios = [marked(f"{of(each) / of(ours):.2f}", of(each) >= target * of(ours)) for each in theirs]
            yield [title, *(f"{of(each):.4g}" for each in (ours, *theirs)), *ratios]


async def main(given: argparse.Namespace) -> None:
    trial, settings = Trial(given), {"auth": "keystone", "cloud": given.service_account}
    async with private_servers() as servers, servers.cluster(**settings) as cluster:
        costs = {"Stoker": trial.measure(cluster.server.url.removesuffix("bench") + trial.project, cluster.processes)}
    try:
        if given.vs:
            costs["The other"] = trial.measure(given.vs, dict(given.vs_process))
    finally:  # Stoker's figures stand even if the other fails
        show(costs)


def show(costs: Mapping[str, Cost]) -> None:
    table("On a real cloud", ("Measure", *costs, *["Ratio"] * (len(costs) - 1)), summary(*costs.values()))
    calls = sorted({call for cost in costs.values() for call in cost.calls})
    table("Calls", ("Call", *costs), ([call, *(cost.calls[call] for cost in costs.values())] for call in calls))
    cpu = ((f"{side}: {name}", f"{each:.2f}") for side, cost in costs.items() for name, each in cost.cpu.items())
    table("CPU", ("Process", "Seconds"), cpu)


if __name__ == "__main__":
    parser = options(__doc__)
    add_baseline(parser)
    parser.add_argument("--service-account", required=True, metavar="CLOUD", help="Stoker's own entry of clouds.yaml")
    parser.add_argument("--log", type=Path, nargs="+", default=[], help="the services' access logs")
    parser.add_argument("--pattern", default=PATTERN, help="its groups are cause, id and call; {project} is filled in")
    parser.add_argument("--image", default="cirros")
    parser.add_argument("--flavor", default="m1.tiny")
    run(main, parser)
