"""hoptrail answers multi-hop questions over your documents, with a quote for every hop."""

from typing import TYPE_CHECKING, Any

from hoptrail.agent.sources.functions import Function
from hoptrail.agent.sources.mcp import McpServer
from hoptrail.agent.sources.sql import SqlDatabase
from hoptrail.agent.sources.web import WebSearch
from hoptrail.display import export
from hoptrail.errors import (
    AmbiguousEntityError,
    ClaudeError,
    GraphError,
    HoptrailError,
    ModelError,
    QueryError,
    ReadError,
)
from hoptrail.models.chat.options import ClaudeOptions, ModelOptions, Price
from hoptrail.types import (
    Answer,
    Budget,
    Calculation,
    Citation,
    Document,
    Entity,
    Event,
    Hop,
    IngestReport,
    Lead,
    Notice,
    Passage,
    Pause,
    Relation,
    Usage,
)

if TYPE_CHECKING:
    from hoptrail.knowledge_base import KnowledgeBase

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
    "ReadError",
    "Relation",
    "SqlDatabase",
    "Usage",
    "WebSearch",
    "export",
]


def __getattr__(name: str) -> Any:
    # The databases take seconds to import, which `hoptrail --help` and ingestion workers should not pay.
    if name == "KnowledgeBase":
        from hoptrail.knowledge_base import KnowledgeBase

        return KnowledgeBase
    raise AttributeError(f"module 'hoptrail' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
