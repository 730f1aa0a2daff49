"""Failures that a user can cause or cure. Each message names the cause and, where there is one, the remedy."""

from __future__ import annotations


class HoptrailError(Exception):
    """The base of every error that hoptrail raises on purpose."""


class ReadError(HoptrailError):
    """A file cannot be read: it is damaged, encrypted, of an unknown kind or past a limit."""


class ModelError(HoptrailError):
    """A model cannot be fetched, loaded or reached."""


class ClaudeError(ModelError):
    """Claude's API refused the key or the request, or stayed out of reach."""


class GraphError(HoptrailError):
    """The graph store cannot be reached, or is not in a state to be used."""


class QueryError(HoptrailError):
    """A Cypher query was refused, is invalid, or ran past its time or row limit."""


class BusyError(HoptrailError):
    """Another process is writing to the knowledge base."""


class StateDBError(HoptrailError):
    """The file of dismissals, past runs and memory cannot be read or written."""
