"""The operations that `update-flow` takes."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class _Change(BaseModel):
    model_config = ConfigDict(frozen=True, populate_by_name=True, coerce_numbers_to_str=True)


class SetProperties(_Change):
    op: Literal["set"]
    node_id: str = Field(alias="nodeId")
    properties: dict[str, Any]


class ReplaceText(_Change):
    """Edits part of a long text, such as a function's code."""

    op: Literal["replace"]
    node_id: str = Field(alias="nodeId")
    property: str = Field("", description="Default: the node's code or template")
    old: str = Field(min_length=1, description="Text that occurs exactly once")
    new: str


class AddNode(_Change):
    op: Literal["add"]
    node: dict[str, Any]


class RemoveNode(_Change):
    op: Literal["remove"]
    node_id: str = Field(alias="nodeId")


class Rewire(_Change):
    op: Literal["connect", "disconnect"]
    source: str = Field(alias="from")
    port: int = Field(0, ge=0, lt=1000, description="The first output is 0.")
    target: str = Field(alias="to")


Change = Annotated[SetProperties | ReplaceText | AddNode | RemoveNode | Rewire, Field(discriminator="op")]
