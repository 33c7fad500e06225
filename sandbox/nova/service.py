"""Nova's place in the catalog, and its fixtures."""

from stoker.sandbox.actions import fault_body
from stoker.sandbox.cinder.volumes import ZONE
from stoker.sandbox.nova.aggregates import Aggregates
from stoker.sandbox.nova.ingredients import Flavors, KeyPairs, ServerGroups
from stoker.sandbox.nova.operations import Operations
from stoker.sandbox.nova.servers import Servers
from stoker.sandbox.quotas import add_quota_routes
from stoker.sandbox.service import ADMIN, Refuse, Service
from stoker.sandbox.world import World
from stoker.schemas.values import Json

FLAVORS = [  # id, name, MiB, GiB, processors
    ("1", "m1.tiny", 512, 1, 1),
    ("2", "m1.small", 2048, 20, 1),
    ("3", "m1.medium", 4096, 40, 2),
    ("99", "lab.unbootable", 512, 1, 100_000),
]
QUOTAS = (
    "instances cores ram key_pairs metadata_items server_groups server_group_members fixed_ips floating_ips "
    "security_groups security_group_rules injected_files injected_file_content_bytes injected_file_path_bytes"
)


class Nova(Service):
    type, name, root = "compute", "nova", "/v2.1"
    microversions = ("2.1", "2.100")
    collections = [Flavors, KeyPairs, ServerGroups, Servers, Aggregates]

    def __init__(self, world: World) -> None:
        super().__init__(world)
        Operations(world.of(Servers)).add_routes()

    def add_routes(self) -> None:
        add_quota_routes(self, QUOTAS.split())
        zones = [{"zoneName": ZONE, "zoneState": {"available": True}, "hosts": None}]
        self.route("GET", "/os-availability-zone", lambda call: {"availabilityZoneInfo": zones})

    def error_body(self, error: Refuse) -> Json:
        return fault_body(error)

    def seed(self) -> None:
        for flavor in FLAVORS:
            self.world.of(Flavors).create(ADMIN, dict(zip(("id", "name", "ram", "disk", "vcpus"), flavor, strict=True)))
