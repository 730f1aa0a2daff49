"""hoptrail answers multi-hop questions over your documents, with a quote for every hop."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hoptrail.api.playbooks import playbook
from hoptrail.core.answers import Answer, Calculation, Event, Hop, Lead, Pause
from hoptrail.core.documents import Document, IngestReport, Notice
from hoptrail.core.entities import AmbiguousEntityError, Entity
from hoptrail.core.errors import ClaudeError, GraphError, HoptrailError, ModelError, QueryError, ReadError
from hoptrail.core.facts import Relation
from hoptrail.core.figures import Ratio
from hoptrail.core.passages import Citation, Passage
from hoptrail.core.usage import Budget, Usage
from hoptrail.models.chat.options import ClaudeOptions, ModelOptions, Price
from hoptrail.reporting import export

if TYPE_CHECKING:
    from hoptrail.agent.external.functions import Function
    from hoptrail.agent.external.mcp import McpServer
    from hoptrail.agent.external.sql import SqlDatabase
    from hoptrail.agent.external.web import WebSearch
    from hoptrail.api.knowledge_base import KnowledgeBase

__all__ = [
    "AmbiguousEntityError",
    "Answer",
    "Budget",
    "Calculation",
    "Citation",
    "ClaudeError",
    "ClaudeOptions",
    "Document",
    "Entity",
    "Event",
    "Function",
    "GraphError",
    "Hop",
    "HoptrailError",
    "IngestReport",
    "KnowledgeBase",
    "Lead",
    "McpServer",
    "ModelError",
    "ModelOptions",
    "Notice",
    "Passage",
    "Pause",
    "Price",
    "QueryError",
    "Ratio",
    "ReadError",
    "Relation",
    "SqlDatabase",
    "Usage",
    "WebSearch",
    "export",
    "playbook",
]

# These are slow to import, which `hoptrail --help` and ingestion workers should not pay.
_ON_FIRST_USE = {
    "Function": "agent.external.functions",
    "KnowledgeBase": "api.knowledge_base",
    "McpServer": "agent.external.mcp",
    "SqlDatabase": "agent.external.sql",
    "WebSearch": "agent.external.web",
}


def __getattr__(name: str) -> Any:
    if name in _ON_FIRST_USE:
        return getattr(import_module(f"hoptrail.{_ON_FIRST_USE[name]}"), name)
    raise AttributeError(f"module 'hoptrail' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
