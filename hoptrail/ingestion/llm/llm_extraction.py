"""Gets a model's replies for an ingest, under one cap, and spools each as it arrives."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import count

from hoptrail.core.errors import HoptrailError
from hoptrail.core.usage import Budget, Usage
from hoptrail.extraction.llm import Reply
from hoptrail.ingestion.pending_replies import PendingReplies
from hoptrail.models.chat.anthropic_batches import Batches, BatchGone
from hoptrail.models.chat.meter import BudgetSpent, Meter
from hoptrail.models.chat.prompt import CHARACTERS_PER_TOKEN, MORE_ROOM, InvalidModelReply, Prompt, size, with_complaint
from hoptrail.models.chat.roles import Models
from hoptrail.models.chat.session import Session

Order = tuple[str, Prompt]  # a document's id, and the request for one of its chunks
_EXPECTED_REPLY = 700  # tokens, thinking included
_CUT, _MALFORMED = "cut", "malformed"


class LlmExtraction:
    def __init__(self, models: Models, *, dollars: float, batch: bool) -> None:
        self.model = models.name("extractor")
        self._is_anthropic = models.is_anthropic("extractor")
        if batch and not self._is_anthropic:
            raise HoptrailError(f"Batches are Anthropic's own, and the extractor is {self.model}. Leave out `batch`.")
        self.batch = batch
        self.session = Session(models, Meter(Budget(dollars=dollars, seconds=math.inf)))
        self.faults: dict[str, str] = {}  # why a key has no reply

    def request(
        self, orders: Mapping[str, Order], pending_replies: PendingReplies, tell: Callable[[str], None]
    ) -> None:
        """Whatever the cap allows. A batch that an earlier run left is collected first, since it is paid for."""
        for batch_id, owners in pending_replies.batches().items() if self._is_anthropic else ():
            erased = pending_replies.erased_from(batch_id)  # their replies quote text that has to stay gone
            standing = {key: owner for key, owner in owners.items() if owner not in erased or key in orders}
            self._collect(Batches(self.session, "extractor"), batch_id, standing, pending_replies, tell)
        had = pending_replies.replies()
        wanted = {key: order for key, order in orders.items() if key not in had}
        try:
            (self._in_batches if self.batch else self._at_once)(wanted, pending_replies, tell)
        except BudgetSpent as spent:
            self.faults = dict.fromkeys(wanted, f"{spent} Run again to go on.") | self.faults

    def estimate(self, prompts: Mapping[str, Prompt]) -> Usage:
        """Counted by characters and with no help from the cache, so that nothing need be sent."""
        price = self.session.models["extractor"].price
        price = price.batched() if price and self.batch else price
        sizes = [size(one.as_text()) // CHARACTERS_PER_TOKEN for one in prompts.values()]
        dollars = math.fsum(price.of(one, _EXPECTED_REPLY) for one in sizes) if price else None
        replies = len(sizes) * _EXPECTED_REPLY
        return Usage(calls=len(sizes), input_tokens=sum(sizes), output_tokens=replies, dollars=dollars)

    def _at_once(self, orders: dict[str, Order], pending_replies: PendingReplies, tell: Callable[[str], None]) -> None:
        done = count(1)

        def request_one(key: str) -> None:
            owner, prompt = orders[key]
            try:
                pending_replies.save(key, owner, self.session.ask(prompt, Reply).model_dump_json())
            except InvalidModelReply as fault:
                self._note(key, owner, fault, pending_replies)
            tell(f"The model has read {next(done)} of {len(orders)} chunks")

        # The first goes alone, since the others can read the cached prefix only once it has been written.
        keys = list(orders)
        self.session.each(request_one, keys[:1])
        self.session.each(request_one, keys[1:])

    def _in_batches(
        self, orders: dict[str, Order], pending_replies: PendingReplies, tell: Callable[[str], None]
    ) -> None:
        """As in a direct call, a reply that is cut short or malformed has one more try, in the next batch."""
        batches, left = Batches(self.session, "extractor"), list(orders)
        while left:
            before = pending_replies.setbacks()
            batch_id, keys = batches.submit({key: _mended(orders[key][1], before.get(key, ())) for key in left})
            pending_replies.open_batch(batch_id, owners := {key: orders[key][0] for key in keys})
            self._collect(batches, batch_id, owners, pending_replies, tell)
            after = pending_replies.setbacks()
            left = [key for key in left if key not in owners or after.get(key) != before.get(key)]

    def _collect(
        self,
        batches: Batches,
        batch_id: str,
        owners: dict[str, str],
        pending_replies: PendingReplies,
        tell: Callable[[str], None],
    ) -> None:
        self.faults |= dict.fromkeys(owners, "The batch had no result for it. Run again.")
        try:
            for key, reply in batches.collect(batch_id, lambda: tell(f"waiting for a batch of {len(owners)} chunks")):
                if key in owners and isinstance(reply, str):
                    self.faults[key] = f"Its request {reply}. Run again."
                elif key in owners and not isinstance(reply, str):
                    try:
                        pending_replies.save(key, owners[key], reply.parse(Reply).model_dump_json())
                    except InvalidModelReply as fault:
                        self._note(key, owners[key], fault, pending_replies)
                        if not fault.is_final:
                            setback = _CUT if reply.stop_reason == "max_tokens" else _MALFORMED
                            pending_replies.note_setback(key, owners[key], setback)
        except BatchGone:
            self.faults |= dict.fromkeys(owners, f"The results of batch {batch_id} are no longer there. Run again.")
        pending_replies.close_batch(batch_id)

    def _note(self, key: str, owner: str, fault: InvalidModelReply, pending_replies: PendingReplies) -> None:
        self.faults[key] = f"The model {fault}." + ("" if fault.is_final else " Run again.")
        if fault.is_final:
            pending_replies.save(key, owner, "")


def _mended(prompt: Prompt, setbacks: Collection[str]) -> Prompt:
    prompt = with_complaint(prompt, "gave a malformed reply") if _MALFORMED in setbacks else prompt
    return replace(prompt, max_tokens=MORE_ROOM * prompt.max_tokens) if _CUT in setbacks else prompt
