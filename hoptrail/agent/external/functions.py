"""A typed Python function as a tool."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial
from typing import Annotated, Any, get_type_hints

from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic_core import to_json

from hoptrail.agent.external.tool import ExternalTool
from hoptrail.core.errors import HoptrailError


class Function:
    """A model is told its name, its docstring and its parameters' types. One with `side_effects` waits for approval."""

    def __init__(self, function: Callable[..., Any], *, name: str | None = None, side_effects: bool = False) -> None:
        self._function = function
        plain, bound = function, set[str]()
        while isinstance(plain, partial):  # what it binds, often a key, is not the model's to see or to set
            bound |= plain.keywords.keys()
            plain = plain.func
        name = name or getattr(plain, "__name__", type(plain).__name__)
        try:
            typed = plain if inspect.isroutine(plain) or inspect.isclass(plain) else type(plain).__call__
            hints = get_type_hints(typed, include_extras=True)
            self._parameters = [
                one
                for one in inspect.signature(function).parameters.values()
                if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD) and one.name not in bound
            ]
            # By alias, since a model's fields cannot have every name that a parameter can.
            fields: dict[str, Any] = {
                f"p{place}": (
                    Annotated[hints[one.name], Field(alias=one.name)],
                    ... if one.default is one.empty else one.default,
                )
                for place, one in enumerate(self._parameters)
            }
            self._arguments = create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
            schema = self._arguments.model_json_schema()
        except (KeyError, NameError, TypeError, ValueError, PydanticUserError) as error:
            # A partial's own text has its arguments.
            detail = "" if plain is not function and not isinstance(error, KeyError) else f" ({error!s:.200})"
            raise HoptrailError(
                f"Each parameter of the tool {name!r} needs a type that JSON can carry{detail}."
            ) from None
        self._offer = ExternalTool(name, inspect.getdoc(plain) or name, schema, self._run, side_effects)

    def offers(self) -> Iterable[ExternalTool]:
        return [self._offer]

    def close(self) -> None:
        """It holds nothing."""

    def _run(self, arguments: dict[str, Any], seconds: float) -> str:
        try:
            checked = [value for _, value in self._arguments.model_validate(arguments)]
        except ValidationError as error:
            raise HoptrailError(f"The arguments do not fit the tool: {error.errors()[0]['msg']}") from None
        outcome: Future[Any] = Future()
        # A function cannot be stopped, so one that outlasts the budget is left to its own thread.
        threading.Thread(target=self._call, args=(checked, outcome), daemon=True).start()
        try:
            failure = outcome.exception(seconds)
        except TimeoutError:
            raise HoptrailError("The tool did not finish in the time left, and may still be running.") from None
        if failure:
            # Only its kind: the message of an HTTP client's error often holds a URL with a key in it.
            told = f": {failure}" if isinstance(failure, HoptrailError) else "."
            raise HoptrailError(f"The tool raised {type(failure).__name__}{told}") from failure
        result = outcome.result()
        result = result.to_dict("records") if hasattr(result, "iloc") and result.ndim == 2 else result
        try:
            return result if isinstance(result, str) else to_json(result, fallback=str, inf_nan_mode="null").decode()
        except ValueError:
            raise HoptrailError("The tool ran, but JSON cannot carry its result.") from None

    def _call(self, values: list[Any], outcome: Future[Any]) -> None:
        named = {one.name: value for one, value in zip(self._parameters, values, strict=True)}
        placed = [named.pop(one.name) for one in self._parameters if one.kind == one.POSITIONAL_ONLY]
        try:
            result = self._function(*placed, **named)
            outcome.set_result(asyncio.run(result) if inspect.iscoroutine(result) else result)
        except BaseException as error:  # noqa: BLE001  (it is raised again in the thread that waits)
            outcome.set_exception(error)
