"""What requests carry in their queries and bodies, under Heat's names."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from stoker.schemas.values import Json, JsonMap


def _split_on_commas(value: Json) -> Json:
    return [part for part in value.split(",") if part] if isinstance(value, str) else value


Count = Annotated[int, Field(ge=0, lt=2**31)]
Tag = Annotated[str, Field(max_length=80, pattern=r"^[^,\x00]*$")]
Commas = BeforeValidator(_split_on_commas)


class Query(BaseModel):
    """A field that is a list may be repeated, unless its items are separated by commas."""

    @classmethod
    @cache
    def repeatable(cls) -> frozenset[str]:
        lists = (list[str], list[str] | None)
        fields = cls.model_fields.items()
        return frozenset(name for name, it in fields if it.annotation in lists and Commas not in it.metadata)


class Page(Query):
    limit: Count | None = None
    marker: str | None = Field(default=None, description="The id of the last item of the page before.")
    sort_keys: list[str] = Field(default_factory=list)
    sort_dir: Literal["asc", "desc"] = "desc"


class StackQuery(Page):
    id: list[str] | None = None
    name: list[str] | None = None
    status: list[str] | None = Field(default=None, description="Such as FAILED, or CREATE_FAILED.")
    action: list[str] | None = None
    tenant: list[str] | None = None
    username: list[str] | None = None
    owner_id: list[str] | None = Field(default=None, description="The id of the parent stack.")
    tags: Annotated[list[str] | None, Commas] = None
    tags_any: Annotated[list[str] | None, Commas] = None
    not_tags: Annotated[list[str] | None, Commas] = None
    not_tags_any: Annotated[list[str] | None, Commas] = None
    show_deleted: bool = False
    show_nested: bool = False
    show_hidden: bool = False
    with_count: bool = False
    global_tenant: bool = False


class ShowQuery(Query):
    resolve_outputs: bool = True


class PreviewQuery(Query):
    show_nested: bool = False


class ResourcesQuery(Query):
    model_config = ConfigDict(extra="forbid")

    nested_depth: Count = 0
    with_detail: bool = False
    type: list[str] | None = None
    status: list[str] | None = None
    name: list[str] | None = None
    action: list[str] | None = None
    id: list[str] | None = None
    physical_resource_id: list[str] | None = None


class ResourceQuery(Query):
    with_attr: list[str] = Field(default_factory=list)


class EventQuery(Page):
    nested_depth: Count = 0
    resource_status: list[str] | None = None
    resource_action: list[str] | None = None
    resource_name: list[str] | None = None
    resource_type: list[str] | None = None


class ValidateQuery(Query):
    show_nested: bool = False
    ignore_errors: Annotated[list[str] | None, Commas] = Field(
        default=None, description="99001 lets absent services pass."
    )


class FunctionsQuery(Query):
    with_condition_func: bool = False


class TypesQuery(Query):
    name: str | None = Field(default=None, max_length=255, description="The start of a name. `.*` stands for any text.")
    version: str | None = None
    support_status: Literal["UNKNOWN", "SUPPORTED", "DEPRECATED", "UNSUPPORTED", "HIDDEN"] | None = None
    with_description: bool = False


class TypeTemplateQuery(Query):
    template_type: Literal["cfn", "hot"] = "cfn"


class Documents(BaseModel):
    """A template and all that goes with it."""

    template: Any = Field(default=None, description="An object, or JSON or YAML text.")
    template_url: str | None = None
    parameters: JsonMap = Field(default_factory=dict)
    environment: Any = Field(
        default=None, description="An object, or YAML text. Ignored if there are environment_files."
    )
    environment_files: list[str] = Field(default_factory=list, description="Names among `files`, merged in order.")
    files: JsonMap = Field(default_factory=dict)
    files_container: str | None = Field(
        default=None, description="A container in the object store that holds the files."
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, given: JsonMap) -> JsonMap:
        """Clients send null, and some an empty list, for what they leave out."""
        return {key: value for key, value in given.items() if value is not None and (value != [] or key == "tags")}


class Operation(Documents):
    timeout_mins: Count | None = None
    disable_rollback: bool | None = None
    tags: Annotated[list[Tag] | None, Commas] = Field(default=None, description="Separated by commas.")
    converge: bool | None = Field(
        default=None, description="In an update: compare with the cloud, not with the record."
    )


class Creation(Operation):
    stack_name: str | None = None
    adopt_stack_data: Any = None


class Patch(Operation):
    clear_parameters: list[str] = Field(default_factory=list)


class Health(BaseModel):
    model_config = ConfigDict(extra="forbid")

    mark_unhealthy: bool
    resource_status_reason: str | None = None


class SnapshotBody(BaseModel):
    name: str | None = Field(None, max_length=255)
