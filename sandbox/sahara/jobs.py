"""Jobs, their files and their runs."""

from stoker.sandbox.sahara.base import SaharaCollection
from stoker.sandbox.sahara.clusters import Clusters
from stoker.sandbox.service import Answer, Call, Caller, Refuse
from stoker.schemas.values import Json, JsonMap

WITH_MAIN = ("Hive", "Pig", "Shell")
JOB_TYPES = (*WITH_MAIN, "Java", "MapReduce", "MapReduce.Streaming")


class Files(SaharaCollection):
    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return {key: value for key, value in super().view(found).items() if key not in ("credentials", "extra")}


class DataSources(Files):
    table, path, envelope = "data_sources", "/data-sources", "data_source"
    required = ("name", "type", "url")

    def users(self, found: JsonMap) -> list[str]:
        runs = self.world.of(Executions).all()
        return [run["id"] for run in runs if found["id"] in (run.get("input_id"), run.get("output_id"))]


class Binaries(Files):
    table, path, envelope, plural = "job_binaries", "/job-binaries", "job_binary", "binaries"
    required = ("name", "url")

    def users(self, found: JsonMap) -> list[str]:
        return [job["name"] for job in self.world.of(Jobs).all() if found["id"] in job["mains"] + job["libs"]]


class Jobs(SaharaCollection):
    table, path, envelope = "jobs", "/jobs", "job"
    methods = ("GET", "POST", "PATCH", "DELETE")
    required = ("name", "type")
    defaults = {"mains": [], "libs": [], "is_public": False, "is_protected": False}
    updatable = ("name", "description", "is_public", "is_protected")

    def add_routes(self) -> None:
        super().add_routes()
        self.service.route("POST", "/jobs/{id}/execute", self.handle_execute)

    def check(self, caller: Caller, fields: JsonMap) -> None:
        if (fields["type"] in WITH_MAIN) != bool(fields["mains"]):
            raise Refuse(400, f"Only {', '.join(WITH_MAIN)} flows use a main script, and they need one", "INVALID_DATA")
        for binary in fields["mains"] + fields["libs"]:
            self.world.of(Binaries).get(caller, binary)

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        binaries = self.world.of(Binaries)
        parts = {name: [binaries.view(binaries.objects[each]) for each in found[name]] for name in ("mains", "libs")}
        return super().view(found) | parts

    def users(self, found: JsonMap) -> list[str]:
        return [run["id"] for run in self.world.of(Executions).all(job_id=found["id"])]

    def handle_execute(self, call: Call) -> Json:
        runs = self.world.of(Executions)
        return Answer(202, runs.reply(runs.create(call.caller, call.body | {"job_id": self.target(call)["id"]}), call))


class Executions(SaharaCollection):
    table, path, envelope = "job_executions", "/job-executions", "job_execution"
    methods = ("GET", "DELETE")
    required = ("cluster_id",)
    defaults = {"info": {"status": "PENDING"}}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self.world.of(Clusters).get(caller, new["cluster_id"])
        self.later(new, info={"status": "SUCCEEDED"})
