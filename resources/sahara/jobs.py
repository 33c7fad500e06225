"""Jobs, and the files that they run, read and write. Sahara fetches those; Stoker only passes on their addresses."""

from contextlib import suppress

from stoker.resources.contract import Draft, Existing
from stoker.resources.lookups import resolve_names
from stoker.resources.outcomes import Failed, Gone, NotYet, Transient
from stoker.resources.sahara.base import DESCRIPTION, GENERATED, CheckedWhole, Named
from stoker.schemas.errors import Refusal
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap

_FILE = {
    "name": Property("string", GENERATED, update=True),
    "url": Property("string", "Where it is.", required=True, update=True),
    "description": DESCRIPTION,
    "credentials": Property(
        "map",
        "The account that Sahara reaches it with.",
        update=True,
        secret=True,
        fields={
            "user": Property("string", "Its name.", required=True),
            "password": Property("string", "Its password.", required=True),
        },
    ),
}
_BINARY = Property("string", refers_to="sahara.job_binary")
_EXECUTION = {
    "cluster": Property("string", "Where to run.", required=True, refers_to="sahara.cluster"),
    "input": Property("string", "The data source to read.", refers_to="sahara.data_source"),
    "output": Property("string", "The data source to write.", refers_to="sahara.data_source"),
    "configs": Property("map", "Settings for the run.", default={}),
    "params": Property("map", "Named values for the script.", default={}),
    "args": Property("list", "Positional values for the program.", default=[], items=Property("string")),
    "is_public": Property("boolean", "Other projects can see the run.", default=False),
    "interface": Property("map", "Values for the arguments that the job declares.", default={}),
}


class DataSource(CheckedWhole):
    description = "A place that jobs read from or write to."
    path, envelope = "/data-sources", "data_source"
    properties = _FILE | {
        "type": Property(
            "string", "The kind of storage.", required=True, update=True, allowed=("swift", "hdfs", "maprfs", "manila")
        )
    }


class JobBinary(CheckedWhole):
    description = "A script or a library that jobs use."
    path, envelope, plural = "/job-binaries", "job_binary", "binaries"
    wire = {"credentials": "extra"}
    properties = _FILE


class Job(Named):
    description = "A job that runs each time that it is signalled. The signal's body replaces default_execution_data."
    path, envelope = "/jobs", "job"
    update_method = "PATCH"
    wire = {"default_execution_data": None}
    properties = {
        "name": Property("string", GENERATED, update=True, length=(1, 50), pattern=r"^[a-zA-Z0-9][a-zA-Z0-9_.-]*$"),
        "type": Property("string", 'Such as "Pig" or "Spark".', required=True, custom="sahara.job_type"),
        "mains": Property("list", "The binary that it starts from.", default=[], length=(None, 1), items=_BINARY),
        "libs": Property("list", "The other binaries that it needs.", default=[], items=_BINARY),
        "description": Property("string", "Free text.", update=True),
        "is_public": Property("boolean", "Other projects can use it.", default=False, update=True),
        "is_protected": Property("boolean", "While set, it cannot be changed or deleted.", default=False, update=True),
        "default_execution_data": Property("map", "How a signal with no body runs it.", update=True, fields=_EXECUTION),
    }
    attributes = {
        "default_execution_url": Attribute("string", "Runs the job when it is posted to.", live=True),
        "executions": Attribute("list", "Its runs so far.", live=True),
    }

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        live = super().from_wire(resource, found)
        for name in ("mains", "libs"):
            ids, wanted = [binary["id"] for binary in found[name]], resource.properties[name]
            live[name] = wanted if set(ids) == set(wanted) else ids
        return live

    async def delete(self, resource: Existing) -> None:
        """Sahara keeps a job that has runs, and stops and removes those in the background."""
        if not (await self.fetch(resource))["is_protected"] and (runs := await self._executions(resource)):
            for run in runs:
                with suppress(Gone, Transient):  # the next list tells whether it worked
                    await self.call(resource, "DELETE", f"/job-executions/{run['id']}")
            raise NotYet("The job's runs are being removed", seconds=0.25 + resource.elapsed / 4)
        await super().delete(resource)

    async def discard(self, resource: Draft) -> None:
        await resource.host.forget()

    async def attribute(self, resource: Existing, name: str) -> Json:
        if name == "default_execution_url":
            return (await resource.host.guest()).signed_url()
        if name == "executions":
            return await self._executions(resource)
        return await super().attribute(resource, name)

    async def signal(self, resource: Existing, body: Json) -> str | None:
        given = body or resource.properties.get("default_execution_data")
        if not isinstance(given, dict) or "cluster" not in given or not given.keys() <= _EXECUTION.keys():
            raise Refusal(f"To run a job, give a map with cluster and any of: {', '.join(list(_EXECUTION)[1:])}.")
        try:
            request = _execution(await resolve_names(resource.cloud, _EXECUTION, given))
            started = await self.call(resource, "POST", f"{self.url(resource)}/execute", request)
        except Failed as error:
            raise Refusal(f"The job was not confirmed as started: {error}") from error
        return f"Started the run {started['job_execution']['id']}"

    async def _executions(self, resource: Existing) -> list[JsonMap]:
        runs = await resource.cloud.list(self.service, "/job-executions", "job_executions")
        return [run for run in runs if run["job_id"] == resource.id]


def _execution(given: JsonMap) -> JsonMap:
    ids = {f"{name}_id": given[name] for name in ("cluster", "input", "output") if given.get(name)}
    configs = {name: given[name] for name in ("configs", "params", "args") if given.get(name)}
    return (
        ids | {name: given[name] for name in ("is_public", "interface") if given.get(name)} | {"job_configs": configs}
    )
