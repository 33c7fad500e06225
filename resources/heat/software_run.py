"""One run of a deployment, as pure decisions: whether there is one, what the guest is given, and what it answered."""

from collections.abc import Collection, Sequence

from stoker.resources.outcomes import Failed
from stoker.schemas.software import Config, Deployment
from stoker.schemas.status import Status
from stoker.schemas.values import Json, JsonMap, select

STANDARD_OUTPUTS = ("deploy_stdout", "deploy_stderr", "deploy_status_code")


def actions_of(config: Config, listed: Collection[str]) -> Collection[str]:
    """A component names its own actions, and the deployment's list does not count."""
    if config.group != "component":
        return listed
    return {action for entry in select(config.config, ("configs",)) or () for action in entry.get("actions") or ()}


def inputs_for(config: Config, values: JsonMap, standard: JsonMap) -> list[JsonMap]:
    """The declared inputs, then those that only the deployment names, then the ones that every run has."""
    declared = [entry | {"value": values.get(entry["name"], entry.get("default"))} for entry in config.inputs]
    names = {entry["name"] for entry in config.inputs}
    others = {name: value for name, value in values.items() if name not in names} | standard
    return declared + [{"name": name, "type": "String", "value": value} for name, value in others.items()]


def forces_replacement(old: Sequence[JsonMap], new: Sequence[JsonMap]) -> bool:
    before = {entry["name"]: entry.get("value") for entry in old}
    return any(
        entry.get("replace_on_change") and before.get(entry["name"], entry["value"]) != entry["value"] for entry in new
    )


def with_inputs(data: Json, key: str, values: JsonMap, *, strict: bool) -> Json:
    """Each map that holds only `key` becomes the value of the input that it names."""
    if isinstance(data, list):
        return [with_inputs(item, key, values, strict=strict) for item in data]
    if not isinstance(data, dict):
        return data
    if len(data) == 1 and isinstance(name := data.get(key), str):
        if strict and name not in values:
            raise Failed(f"The Parameter ({name}) was not provided.")
        return values.get(name)
    return {name: with_inputs(item, key, values, strict=strict) for name, item in data.items()}


def take_answer(deployment: Deployment, config: Config, answer: JsonMap) -> None:
    """Record a guest's signal. One that comes while this run is not waiting changes nothing."""
    if deployment.status != Status.IN_PROGRESS or deployment.config_id != config.id:
        return
    given = [output for output in config.outputs if output["name"] in answer]
    deployment.output_values = (
        (deployment.output_values or {})
        | {output["name"]: answer[output["name"]] for output in given}
        | {name: answer.get(name) for name in STANDARD_OUTPUTS}
    )
    errors = {output["name"]: answer[output["name"]] for output in given if output.get("error_output")}
    if (code := answer.get("deploy_status_code")) and str(code) != "0":
        errors = {"deploy_status_code": f"Deployment exited with non-zero status code: {code}"} | errors
    deployment.status = Status.FAILED if errors else Status.COMPLETE
    deployment.status_reason = ", ".join(f"{name} : {text}" for name, text in errors.items()) or "Outputs received"
