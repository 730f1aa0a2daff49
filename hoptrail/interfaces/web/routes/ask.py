"""Questions: answered at once, or as a job whose hops can be watched."""

from __future__ import annotations

import asyncio
from contextlib import aclosing
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from hoptrail.core.answers import Answer, PastAnswer
from hoptrail.core.errors import StateDBError
from hoptrail.core.passages import Passage, SearchMode
from hoptrail.interfaces.web.guard import Access
from hoptrail.interfaces.web.jobs import Job, JobSummary, Stopped
from hoptrail.interfaces.web.service import Body, Caller, Served, Service

MOST_CONVERSATIONS = 100
STOP_POLL_SECONDS = 0.05

router = APIRouter(tags=["ask"])


class AskRequest(Body):
    question: str
    conversation: str | None = Field(default=None, min_length=1, max_length=200)
    where: dict[str, Any] | None = None
    as_of: str | None = None


class ReplyRequest(Body):
    run_id: str
    reply: bool | int | str
    conversation: str | None = Field(default=None, min_length=1, max_length=200)


def _own(access: Access, conversation: str) -> str:
    """Each token has its own conversations, apart from those of Python and the command line."""
    return f"web/{access}/{conversation}"


def _options(service: Service, access: Access, body: AskRequest) -> dict[str, Any]:
    conversation = body.conversation and _own(access, body.conversation)
    return {"budget": service.budget, "where": body.where, "as_of": body.as_of, "conversation": conversation}


def _kept(service: Service, access: Access, conversation: str | None, answer: Answer, mark: int) -> Answer:
    try:
        if conversation:
            service.kb.keep_answer(answer, _own(access, conversation), mark)
    except StateDBError as error:
        warning = f"This answer cannot be opened again. {error}"
        return answer.model_copy(update={"warnings": [*answer.warnings, warning], "text": f"{answer.text}\n{warning}"})
    return answer


@router.post("/ask")
def ask(service: Served, access: Caller, body: AskRequest) -> Answer:
    """Wait for the answer. Questions of one `conversation` can follow each other up, and are kept."""
    mark = service.kb.erasure_mark()
    answer = service.paying(lambda: service.kb.ask(body.question, **_options(service, access, body)))
    return _kept(service, access, body.conversation, answer, mark)


@router.post("/questions", status_code=202)
def start_question(service: Served, access: Caller, body: AskRequest) -> JobSummary:
    """The same as a job, whose events are the plan and the hops, and whose result is the answer."""

    async def follow(job: Job) -> Answer:
        async with aclosing(service.kb.astream(body.question, **_options(service, access, body))) as events:
            async for event in events:
                if event.answer:
                    return event.answer
                if event.kind != "draft":  # which nothing has checked
                    job.tell(event.kind, event)
        raise AssertionError("a run ends with its answer")

    async def until_stopped(job: Job) -> Answer:
        run = asyncio.create_task(follow(job))
        while not run.done():
            if job.stop.is_set():
                raise Stopped  # leaving the loop cancels the run
            await asyncio.wait([run], timeout=STOP_POLL_SECONDS)
        return run.result()

    def work(job: Job) -> Answer:
        answer = service.paying(lambda: asyncio.run(until_stopped(job)))
        return _kept(service, access, body.conversation, answer, job.mark)

    return service.jobs.start("question", access, body.model_dump(), work).summary()


@router.post("/replies", status_code=202)
def reply(service: Served, access: Caller, body: ReplyRequest) -> JobSummary:
    """Go on with a run whose answer has a `pause`."""

    def work(job: Job) -> Answer:
        answer = service.paying(lambda: service.kb.resume(body.run_id, body.reply))
        return _kept(service, access, body.conversation, answer, job.mark)

    return service.jobs.start("question", access, body.model_dump(), work).summary()


@router.get("/conversations")
def list_conversations(service: Served, access: Caller) -> list[dict[str, str]]:
    """The latest hundred, each with its first `question`."""
    prefix = _own(access, "")
    latest = islice(service.kb.past_conversations(prefix).items(), MOST_CONVERSATIONS)
    return [{"conversation": name.removeprefix(prefix), "question": question} for name, question in latest]


@router.get("/answers")
def past_answers(service: Served, access: Caller, conversation: str) -> list[PastAnswer]:
    return service.kb.past_answers(_own(access, conversation))


@router.get("/search")
def search(
    service: Served, q: str, k: Annotated[int, Query(ge=1, le=100)] = 10, mode: SearchMode = "hybrid"
) -> list[Passage]:
    return list(service.kb.search(q, k=k, mode=mode))
