"""The operations that `update-flow` takes."""

from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, StringConstraints

_Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]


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
    output: int = Field(0, ge=0, lt=1000, description="If `to` is the subflow itself: which of its outputs")


class Gather(_Change):
    """Puts nodes in a new group or a new subflow, or moves them to the tab `name`, new or not."""

    op: Literal["group", "subflow", "move"]
    node_ids: list[str] = Field(
        min_length=1, validation_alias=AliasChoices("nodeIds", "nodes"), serialization_alias="nodeIds"
    )
    name: _Name = Field("", validation_alias=AliasChoices("name", "label", "to"))


class Ungroup(_Change):
    op: Literal["ungroup"]
    node_id: str = Field(alias="nodeId")


class Tidy(_Change):
    """Lays the flow out anew."""

    op: Literal["tidy"]


class RenameTopic(_Change):
    """In all flows."""

    op: Literal["rename-topic"]
    old: _Name = Field(min_length=1)
    new: _Name = Field(min_length=1)


class InFlow(_Change):
    """The changes after it are to this other tab or subflow."""

    op: Literal["in"]
    flow: _Name


NodeEdit = SetProperties | ReplaceText | AddNode | RemoveNode | Rewire
Change = Annotated[NodeEdit | Gather | Ungroup | Tidy | RenameTopic | InFlow, Field(discriminator="op")]
