"""What follows reading: each chunk's vector, and then its extraction. A large ingest publishes after each."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import partial

from hoptrail.core.unfinished import Stage
from hoptrail.ingestion.llm.enrichment import Enrichment
from hoptrail.ingestion.progress import Progress
from hoptrail.ingestion.workers.analysis import Task
from hoptrail.ingestion.workers.executor import Executor
from hoptrail.ingestion.writer import Writer
from hoptrail.storage.record import Entry

CHUNKS_PER_JOB = 32
Slot = tuple[Entry, int]  # a document, and the position of one of its chunks


def analysed(
    writer: Writer, executor: Executor, groups: Iterable[list[Entry]], tell: Callable[[Entry], None], *, extracts: bool
) -> Iterator[list[Entry]]:
    """Each group once its analyses are filled in, while the workers go on with the next. `tell` hears of each chunk."""

    def jobs() -> Iterator[tuple[tuple[list[Slot], list[Entry]], list[Task]]]:
        for group in groups:
            slots: list[Slot] = []
            tasks: list[Task] = []
            for entry in group:
                for place, pair in enumerate(zip(entry.chunks, entry.analyses, strict=True)):
                    if (task := Task(*pair, extracts)).is_done:
                        tell(entry)
                        continue
                    if len(tasks) == CHUNKS_PER_JOB:
                        yield (slots, []), tasks
                        slots, tasks = [], []
                    slots.append((entry, place))
                    tasks.append(task)
            yield (slots, group), tasks

    for (slots, completed), analyses in executor.analyse(tuple(writer.ontology), writer.embedder, jobs()):
        for (entry, place), analysis in zip(slots, analyses, strict=True):
            entry.analyses[place] = analysis
            tell(entry)
        if completed:
            yield completed


def finish(
    writer: Writer,
    executor: Executor,
    enrichment: Enrichment,
    lacking: Mapping[str, Stage],
    given: Container[str],
    progress: Progress,
) -> None:
    """Take documents through the stages that they lack. A model is sent only those that were `given` to this run."""
    documents = [writer.documents[one] for one in sorted(lacking)]
    unembedded = [one for one in documents if lacking[one.manifest.id] == "vectors"]
    total, done = sum(one.manifest.chunks for one in (*unembedded, *documents)), 0

    def tell(doing: str, entry: Entry) -> None:
        nonlocal done
        done += 1
        progress(done / total, f"{doing} {entry.document.manifest.id}")

    if unembedded:
        writer.publish()
        groups = map(writer.record.entries, enrichment.groups(unembedded))
        for group in analysed(writer, executor, groups, partial(tell, "embedding"), extracts=False):
            writer.commit(group, lacks="graph", is_edit=False)
    writer.publish()
    groups = map(writer.record.entries, enrichment.groups(documents))
    for group in analysed(writer, executor, groups, partial(tell, "finding the facts in"), extracts=True):
        enrichment.enrich([entry for entry in group if entry.document.manifest.id in given])
        writer.commit(group, is_edit=False)
