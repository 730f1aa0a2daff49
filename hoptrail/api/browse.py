"""What an app needs to show a knowledge base: lists, sources on their pages, and past answers."""

from __future__ import annotations

from hoptrail.agent import past_answers
from hoptrail.agent.llm.reasoner import ROLES, ModelReasoner
from hoptrail.api.base import Base
from hoptrail.audit import links
from hoptrail.core.answers import Answer, PastAnswer
from hoptrail.core.documents import Notice
from hoptrail.core.entities import Entity
from hoptrail.core.errors import StateDBError
from hoptrail.core.sources import DocumentList, Neighbourhood, SourceView
from hoptrail.core.unfinished import Unfinished
from hoptrail.retrieval import browsing
from hoptrail.retrieval.snapshot import Snapshot


class BrowseMethods(Base):
    @property
    def reasoner_name(self) -> str:
        return self._runner.reasoner.name

    def hosted_models(self) -> list[str]:
        """The reasoner's models that run on another machine, and so are sent text."""
        if not isinstance(reasoner := self._runner.reasoner, ModelReasoner):
            return []
        return sorted({reasoner.models.name(role) for role in ROLES if not reasoner.models[role].is_local})

    def find_documents(self, words: str = "", *, tag: str = "", offset: int = 0, limit: int = 50) -> DocumentList:
        """Those with this tag and with every word in their id, title, company, kind, date or tags, in order of id."""
        return self._connection.read(lambda shown: browsing.find_documents(shown, words, tag, offset, limit))

    def failures(self) -> list[Notice]:
        """The files that could not be read when they were last tried. `dismiss_failures` takes them off the list."""
        return self._connection.read(lambda shown: list(shown.failures()))

    def unfinished(self) -> Unfinished:
        """What a running or interrupted ingest has yet to put in. It is false when all is done."""
        return self._connection.read(Snapshot.unfinished)

    def find_entities(self, words: str = "", *, limit: int = 50) -> list[Entity]:
        """Those with every word in a name of theirs, the most mentioned first."""
        return self._connection.read(lambda shown: browsing.find_entities(shown, words, limit))

    def neighbourhood(self, name: str | Entity, *, most: int = 25) -> Neighbourhood:
        """An entity's surest facts, at most so many of each relation in each direction."""

        def around(shown: Snapshot) -> Neighbourhood:
            entity = links.known_entity(shown, name)
            found, counts = links.neighbours(shown, entity.id, (), None, most)
            return Neighbourhood(entity=entity, links=found, counts=counts)

        return self._connection.read(around)

    def source(
        self,
        document_id: str,
        *,
        chunk_id: str = "",
        quote: str = "",
        figure: str = "",
        page: int | None = None,
        start: int | None = None,
    ) -> SourceView:
        """The text around a citation and, for a PDF, where its quote is on the page, and its `figure` in a row.

        `page` and `start`, which is the position of a chunk, show another part of the document.
        """
        from hoptrail.retrieval.source_view import source_view

        return self._connection.read(lambda one: source_view(one, document_id, chunk_id, quote, figure, page, start))

    def page_image(self, document_id: str, page: int) -> bytes:
        """A page of a PDF, as PNG."""
        from hoptrail.retrieval.source_view import image_of

        return self._connection.read(lambda shown: image_of(shown, document_id, page))

    def erasure_mark(self) -> int:
        """A number that changes whenever a document is edited or removed, by any process."""
        try:
            return past_answers.erasure_mark(self._runner.state_db)
        except StateDBError:  # as in a folder that may only be read: then any change counts
            return -self._connection.read(lambda shown: shown.published.revision)

    def keep_answer(self, answer: Answer, conversation: str, mark: int) -> None:
        """Keep an answer for `past_answers`, unless the log is off. `mark` is the `erasure_mark` from before it."""
        if self._runner.logs:
            past_answers.keep(self._runner.state_db, answer, conversation, mark)

    def past_conversations(self, prefix: str = "") -> dict[str, str]:
        """Those with kept answers whose name starts so, the latest first, each with its first question."""
        return past_answers.conversations(self._runner.state_db, prefix)

    def past_answers(self, conversation: str) -> list[PastAnswer]:
        return past_answers.of(self._runner.state_db, conversation)
