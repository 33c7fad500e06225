"""Cinder's place in the catalog, and its fixtures."""

from stoker.sandbox.actions import fault_body
from stoker.sandbox.cinder.qos import QosSpecs
from stoker.sandbox.cinder.types import DEFAULT_TYPE, VolumeTypes
from stoker.sandbox.cinder.volumes import Backups, Snapshots, Volumes
from stoker.sandbox.quotas import add_quota_routes
from stoker.sandbox.service import ADMIN, Refuse, Service
from stoker.sandbox.world import fixed_id
from stoker.schemas.values import Json


class Cinder(Service):
    type, name, root = "block-storage", "cinder", "/v3/{project_id}"
    microversions = ("3.0", "3.71")
    collections = [VolumeTypes, Volumes, Snapshots, Backups, QosSpecs]

    def add_routes(self) -> None:
        add_quota_routes(self, ["volumes", "snapshots", "gigabytes", "backups", "backup_gigabytes"])

    def error_body(self, error: Refuse) -> Json:
        return fault_body(error)

    def seed(self) -> None:
        self.world.of(VolumeTypes).create(ADMIN, {"id": fixed_id("volume type"), "name": DEFAULT_TYPE})
