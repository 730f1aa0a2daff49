"""A tool's description and the schema of its arguments, read from its function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from hoptrail.agent.tools.context import Result, ToolContext
from hoptrail.core.errors import HoptrailError
from hoptrail.models.chat.prompt import ToolSpec, first_fault


class Definition:
    def __init__(self, function: Callable[..., Result]) -> None:
        self.name, self.description = function.__name__, " ".join((function.__doc__ or "").split())
        self.parameters = list(inspect.signature(function, eval_str=True).parameters.values())[1:]
        self._function = function

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, compact_schema(self._arguments))

    def run(self, context: ToolContext, arguments: Mapping[str, Any]) -> Result:
        try:
            # Models often write null for what they mean to leave out.
            checked = self._arguments(**{name: value for name, value in arguments.items() if value is not None})
        except ValidationError as error:
            raise HoptrailError(f"The arguments do not fit {self.name} ({first_fault(error)}).") from None
        result = self._function(context, **dict(checked))
        return {"unfinished": str(missing), **result} if (missing := context.snapshot.unfinished()) else result

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            one.name: (one.annotation, ... if one.default is one.empty else one.default) for one in self.parameters
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)


def compact_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """With no titles, references or null alternatives, which cost tokens and which some chat templates cannot show."""
    whole = shape.model_json_schema()

    def compact(schema: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in schema:
            return compact(whole["$defs"][schema["$ref"].rpartition("/")[2]])
        if len(others := [one for one in schema.get("anyOf", ()) if one != {"type": "null"}]) == 1:
            return compact(others[0] | {key: value for key, value in schema.items() if key != "anyOf"})
        kept = {key: value for key, value in schema.items() if key not in ("title", "$defs") and value is not None}
        if "properties" in kept:
            kept["properties"] = {name: compact(one) for name, one in kept["properties"].items()}
        return kept | ({"items": compact(kept["items"])} if "items" in kept else {})

    return compact(whole)
