"""The parts of queries and bodies that several routes share, under Heat's names."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, model_validator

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
