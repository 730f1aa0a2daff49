"""The user's own tools and web search, as a model is offered them and as they are run."""

from __future__ import annotations

import json
import threading
from collections import defaultdict
from typing import Any

from hoptrail.agent.external import web
from hoptrail.agent.external.registry import ToolRegistry
from hoptrail.agent.external.tool import OWN_NAMES, SourceDown
from hoptrail.agent.llm.evidence import ToolResult, passage
from hoptrail.agent.protocol import ExternalPassage, Question
from hoptrail.agent.steering import approve_call
from hoptrail.core.errors import HoptrailError, ModelError
from hoptrail.core.values import digest
from hoptrail.models.chat.prompt import ToolSpec
from hoptrail.models.chat.session import Session, Tally
from hoptrail.retrieval.snapshot import Snapshot

LONGEST_RESULT = 8000
CONNECTING_SHARE = 1 / 3  # of the seconds, so that a source that hangs leaves time for the others
_COMBINATIONS = ("allOf", "anyOf", "oneOf")


class ExternalTools:
    def __init__(self, session: Session, question: Question, chosen: ToolRegistry) -> None:
        self._session, self._question, self._web = session, question, chosen.web
        offers, self.outages = chosen.offers(max(session.meter.seconds_left, 0) * CONNECTING_SHARE)
        self._offers = {f"user_{one.name:.59}" if one.name in OWN_NAMES else one.name: one for one in offers}
        if len(self._offers) < len(offers):
            raise HoptrailError(f"Two tools have one name. Give yours another: {', '.join(o.name for o in offers)}.")
        self._schemas = {name: offer.schema for name, offer in self._offers.items()}
        self.specs = [_spec(name, offer.description, offer.schema) for name, offer in self._offers.items()]
        if chosen.web and not session.models.is_anthropic("retriever"):
            self.outages.append((web.NAME, "It is Anthropic's own, so the retriever has to be one of its models."))
        elif chosen.web:
            self._schemas[web.NAME] = web.SCHEMA
            self.specs.append(ToolSpec(web.NAME, web.DESCRIPTION, web.SCHEMA))
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def __contains__(self, name: str) -> bool:
        return name in self._schemas

    def own_name(self, name: str) -> str:
        return self._offers[name].name if name in self._offers else name

    def source_of(self, name: str) -> str:
        return self._offers[name].source if name in self._offers else name

    def objection(self, name: str, arguments: dict[str, Any]) -> str | None:
        """It pauses the run if the tool has side effects and nobody has been asked."""
        from jsonschema import Draft202012Validator, exceptions, validators
        from referencing import Registry
        from referencing.exceptions import Unresolvable

        schema = self._schemas[name]
        try:
            # An empty registry, or a schema could have a `$ref` fetched from the network.
            validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())
            if fault := exceptions.best_match(validator.iter_errors(arguments)):
                return f"The arguments do not fit the tool: {fault.message:.500}"
        except (Unresolvable, exceptions.UnknownType):
            return "The tool's own schema is faulty, so its arguments cannot be checked."
        offer, steering = self._offers.get(name), self._question.steering
        if offer and offer.side_effects and not steering.allows(approve_call(offer.name, written(arguments))):
            return "The tool has side effects, and no person has approved this call."
        return None

    def run(
        self, name: str, arguments: dict[str, Any], query: str, tally: Tally, snapshot: Snapshot, seconds: float
    ) -> ToolResult:
        """One call runs once in a run, however often it is asked for or the run is played again."""
        results, tool = self._question.journal.results, self.own_name(name)
        with self._locks[key := digest(tool, written(arguments))]:
            if key not in results:
                results[key] = {"error": "The call was begun and cut off, so it is not made again."}
                try:
                    results[key] = {"texts": self._texts(name, arguments, query, tally, seconds)}
                except ModelError:
                    del results[key]
                    raise
                except HoptrailError as error:
                    results[key] = {"error": f"{error!s:.1000}", "is_down": isinstance(error, SourceDown)}
                results[key]["may_repeat"] = not (name in self._offers and self._offers[name].side_effects)
        if error_text := results[key].get("error"):
            return ToolResult(error=error_text, is_down=results[key].get("is_down", False))
        made = (
            ExternalPassage.of(tool, query, place, text, key) for place, text in results[key]["texts"] if text.strip()
        )
        chunks = [one for one in made if one.id not in snapshot.searcher.struck]
        return ToolResult({"passages": [passage(chunk) for chunk in chunks]}, chunks)

    def _texts(
        self, name: str, arguments: dict[str, Any], query: str, tally: Tally, seconds: float
    ) -> list[tuple[str, str]]:
        if name not in self._offers and self._web:
            return self._web.search(self._session, query, tally)
        text = self._offers[name].run(arguments, seconds).encode(errors="replace").decode()
        cut = f"\nCUT SHORT: the result has {len(text)} characters." if len(text) > LONGEST_RESULT else ""
        return [(f"{self.own_name(name)}: {query}", text[:LONGEST_RESULT] + cut)]


def written(arguments: Any) -> str:
    return json.dumps(arguments, ensure_ascii=False, sort_keys=True)


def _spec(name: str, description: str, schema: dict[str, Any]) -> ToolSpec:
    """Providers refuse a whole request if a schema has alternatives at its root. The call is still held to them."""
    if not (rules := {key: schema[key] for key in (*_COMBINATIONS, "not") if key in schema}):
        return ToolSpec(name, description, schema)
    flat = {key: value for key, value in schema.items() if key not in rules}
    flat |= {"type": "object", "properties": _properties(schema, schema, 0)}
    return ToolSpec(name, f"{description}\nIts arguments must also fit: {written(rules):.2000}", flat)


def _properties(schema: Any, root: dict[str, Any], depth: int) -> dict[str, Any]:
    """Those of every alternative. Where they disagree on a property, it may be any of their kinds."""
    if not isinstance(schema, dict) or depth > 4:
        return {}
    branches = [one for key in _COMBINATIONS if isinstance(schema.get(key), list) for one in schema[key]]
    if len(path := str(schema.get("$ref")).split("/")) == 3 and isinstance(root.get(path[1]), dict):
        branches.append(root[path[1]].get(path[2]))
    kinds: dict[str, list[Any]] = defaultdict(list)
    for branch in branches:
        for name, kind in _properties(branch, root, depth + 1).items():
            kinds[name] += [] if kind in kinds[name] else [kind]
    merged = {name: found[0] if len(found) == 1 else {"anyOf": found} for name, found in kinds.items()}
    return merged | dict(schema.get("properties", {}))
