import pytest
from claude_api import Fault, text
from ingestion.faults.states import stop_at

from hoptrail import ClaudeError, ClaudeOptions, Document, KnowledgeBase, Relation
from hoptrail.models.chat.options import SONNET

LOAN = "Acme Ltd would be nowhere without the money that Birch Bank plc has kept coming since 2019."
NOTES = [Document(id=f"note{number}", text=f"Note {number} says little of Acme Ltd.") for number in range(6)]


def fact(**changes):
    stated = {"quote": LOAN, "subject": "Birch Bank plc", "relation": "LENDER_TO", "object": "Acme Ltd"}
    details = {"percent": None, "role": None, "valid_from": "2019", "valid_to": None}
    return stated | {"predicate": "has kept money coming", "modality": "asserted"} | details | changes


def reply(*facts):
    entities = [{"name": name, "type": "organization"} for name in ("Birch Bank plc", "Acme Ltd", "Ghost Inc.")]
    return {"context": "From a memo on xylophone financing.", "entities": entities, "facts": list(facts)}


@pytest.fixture
def paid(tmp_path, api):
    api.script["extractor"] = lambda request: reply(*([fact()] if LOAN in request.data["passage"] else []))
    with KnowledgeBase(tmp_path / "kb", extractor="claude", claude=ClaudeOptions(concurrency=2)) as kb:
        yield kb


def claudes(kb):
    return kb.facts().query("extractor == 'claude'")


def test_facts_and_context_go_on_top_of_the_local_ones(paid, api):
    report = paid.ingest(Document(id="memo", text=f"Acme Ltd is audited by Vale LLP. {LOAN}"))

    assert claudes(paid)[["subject", "relation", "object", "valid_from"]].values.tolist() == [
        ["Birch Bank plc", "LENDER_TO", "Acme Ltd", "2019"]
    ]
    assert "AUDITED_BY" in set(paid.facts().relation) and paid.entity("Ghost Inc.") is None
    (passage,) = paid.search("xylophone", mode="text")
    assert "xylophone" not in passage.text and paid.check() == []
    assert report.usage.dollars == pytest.approx(api.dollars) and report.usage.roles["extractor"].calls == 1


def test_a_fact_that_its_chunk_does_not_bear_out_is_dropped_and_counted(paid, api):
    forged = [{"quote": "Birch lends to Acme"}, {"subject": "Ghost Inc."}, {"percent": 40}, {"valid_from": "2011"}]
    forged += [{"valid_to": "2019-13"}, {"relation": "OFFICER_OF"}]
    api.script["extractor"] = reply(*(fact(**changes) for changes in forged))
    report = paid.ingest(Document(id="memo", text=LOAN))
    assert claudes(paid).empty and "6 of the model's facts were dropped" in report.warnings[0].reason


def test_nothing_is_paid_for_twice(paid, api, room, tmp_path):
    memo = f"# Loans\n\n{LOAN}\n\n{'The works are old, and the roof leaks. ' * 60}\n\n# Goods\n\nAcme Ltd makes "
    (room / "memo.md").write_text(memo + "nails.")
    paid.ingest(room)
    bought = len(api.requests)
    assert paid.ingest(room).unchanged == ["room/memo.md"] and paid.upgrade().updated == []
    assert len(api.requests) == bought

    # Neither the local extractor nor new local rules lose what was bought.
    (room / "memo.md").write_text(memo + "screws.")
    with KnowledgeBase(paid.path, ontology=[Relation(name="PAINTS", phrases=("paints",))]) as local:
        assert local.ingest(room).updated == ["room/memo.md"]
        assert len(claudes(local)) == 1 and local.search("xylophone", mode="text")
    assert len(api.requests) == bought


def test_replies_outlast_a_failure_that_marks_no_document_done(paid, api):
    api.queued["extractor"] += [reply(), reply(), reply()]
    working, api.script["extractor"] = api.script["extractor"], Fault(401, "authentication_error")
    with pytest.raises(ClaudeError):
        paid.ingest(NOTES)
    assert paid.documents().empty

    api.script["extractor"] = working
    report = paid.ingest(NOTES)
    assert (len(report.added), report.usage.calls) == (6, 3)


def test_the_cap_holds_and_a_rerun_goes_on(paid, api):
    api.spends_all = True
    report = paid.ingest(NOTES, dollars=0.005)
    assert len(report.added) == 6 and 0 < api.dollars <= 0.005 and "$0.005 ran out" in report.warnings[0].reason
    again = paid.ingest(NOTES)
    assert len(api.requests) == 6 and sorted(again.updated) == sorted(one.source for one in report.warnings)


def test_a_refusal_is_noted_once_and_a_malformed_reply_is_tried_again(paid, api):
    api.script["extractor"] = lambda r: text("", "refusal") if "Note 0" in r.data["passage"] else text("Hm.")
    reasons = [one.reason for one in paid.ingest(NOTES[:2]).warnings]
    assert "declined" in reasons[0] and "malformed" in reasons[1]
    api.script["extractor"] = reply()
    assert paid.ingest(NOTES[:2]).updated == ["note1"]


def test_an_upgrade_needs_no_files_and_a_dry_run_sends_nothing(paid, api):
    with KnowledgeBase(paid.path) as local:
        local.ingest(Document(id="memo", text=LOAN))
    estimate, with_notes = paid.upgrade(dry_run=True), paid.ingest(NOTES, dry_run=True, batch=True)
    assert (estimate.updated, estimate.usage.calls, with_notes.usage.calls) == (["memo"], 1, 6)
    assert not api.paths and len(paid.documents()) == 1

    report = paid.upgrade()
    assert report.updated == ["memo"] and len(claudes(paid)) == 1
    assert 0.5 < estimate.usage.input_tokens / report.usage.input_tokens < 3
    assert paid.upgrade(dry_run=True).usage.dollars == 0

    api.script["extractor"] = reply()
    with KnowledgeBase(paid.path, extractor="claude", claude=ClaudeOptions(extractor=SONNET)) as other:
        assert other.upgrade().updated == ["memo"] and claudes(other).empty


def test_a_batch_costs_half_and_survives_an_interruption(paid, api):
    def interrupt(share, label):
        if "waiting" in label:
            raise KeyboardInterrupt

    documents = [Document(id="memo", text=LOAN), *NOTES]
    api.batches_end = False
    api.queued["extractor"] += [api.script["extractor"], Fault(500)]
    with pytest.raises(KeyboardInterrupt):
        paid.ingest(documents, batch=True, progress=interrupt)

    api.batches_end = True
    report = paid.ingest(documents, batch=True)
    assert [len(results) for results in api.batches.values()] == [7, 1]  # only the expired request goes again
    assert len(claudes(paid)) == 1 and report.usage.dollars == pytest.approx(api.dollars) and not report.warnings


def test_a_batch_gives_a_cut_reply_more_room_and_a_malformed_one_a_second_try(paid, api):
    def extractor(request):
        if "Note 2" in request.data["passage"] or ("Note 0" in request.data["passage"] and len(api.batches) == 0):
            return text('{"context": "Fro', "max_tokens")
        return text("Hm.") if "Note 1" in request.data["passage"] and len(request.body["messages"]) == 1 else reply()

    api.script["extractor"] = extractor
    report = paid.ingest(NOTES[:4], batch=True)
    first, *_, last = (request.body["max_tokens"] for request in api.requests)
    assert [len(results) for results in api.batches.values()] == [4, 3] and last == 3 * first
    assert [(one.source, "out of room" in one.reason) for one in report.warnings] == [("note2", True)]

    api.script["extractor"] = reply()  # a rerun does not pay for the room that is known to be too little
    assert paid.ingest(NOTES[:4], batch=True).updated == ["note2"] and api.requests[-1].body["max_tokens"] == last


def test_a_batch_that_outlasts_a_removal_brings_none_of_its_words_back(paid, api):
    def interrupt(share, label):
        if "waiting" in label:
            raise KeyboardInterrupt

    with KnowledgeBase(paid.path) as local:
        local.ingest([Document(id="memo", text=LOAN), NOTES[0]])
    api.batches_end = False
    with pytest.raises(KeyboardInterrupt):
        paid.upgrade(batch=True, progress=interrupt)
    paid.remove("memo")
    api.batches_end = True
    assert paid.upgrade(batch=True).updated == ["note0"] and len(api.batches) == 1
    assert b"nowhere" not in (paid.path / "desk.sqlite").read_bytes()


def test_a_batch_says_why_a_request_failed_or_that_its_results_are_gone(paid, api):
    api.queued["extractor"].append(Fault(400, "invalid_request_error"))
    (warning,) = paid.ingest(NOTES[:2], batch=True).warnings
    assert "invalid_request_error: as scripted" in warning.reason
    api.loses_results = True
    assert "no longer there" in paid.upgrade(batch=True).warnings[0].reason
    api.loses_results = False
    assert paid.upgrade(batch=True).updated == [warning.source]


def test_batches_keep_under_the_cap(paid, api):
    api.spends_all = True
    report = paid.ingest(NOTES, batch=True, dollars=0.004)
    assert 0 < api.dollars <= 0.004 and report.warnings


def test_removal_erases_what_claude_said(paid):
    paid.ingest([Document(id="memo", text=LOAN)])
    paid.remove("memo")
    assert not any(b"xylophone" in file.read_bytes() for file in paid.path.rglob("*") if file.is_file())


def test_an_ambiguous_pair_is_ruled_on_once_and_can_be_split(paid, api):
    api.script["registrar"] = {"reason": "one address", "ruling": "same"}
    documents = [
        Document(id="a", text="Harrowgate Shipping Ltd is audited by Vale LLP."),
        Document(id="b", text="Harrogate Shipping Ltd is headquartered in Leeds."),
    ]
    paid.ingest(documents)
    (request,) = api.asked("registrar")
    assert "Leeds" in str(request.data) and "Vale" in str(request.data)
    assert paid.entity("Harrogate Shipping Ltd") == paid.entity("Harrowgate Shipping Ltd")
    assert "merged by claude-haiku-5-5" in set(paid.explain("Harrogate Shipping Ltd").rule)

    paid.split("Harrogate Shipping Ltd")
    paid.ingest(documents)
    assert paid.entity("Harrogate Shipping Ltd") != paid.entity("Harrowgate Shipping Ltd")
    assert len(api.asked("registrar")) == 1


@pytest.fixture
def notes(room, monkeypatch):
    monkeypatch.setattr("hoptrail.ingestion.pipeline.BYTES_WORTH_STAGES", 0)
    for note in NOTES[:3]:
        (room / f"{note.id}.txt").write_text(note.text)
    return room


def test_the_model_is_sent_no_unfinished_document_of_another_run(paid, api, notes, monkeypatch):
    with KnowledgeBase(paid.path) as local:
        stop_at("text", local, notes, monkeypatch)
    paid.ingest(Document(id="memo", text=LOAN))
    assert [LOAN in one.data["passage"] for one in api.asked("extractor")] == [True] and not paid.unfinished()


def test_a_resumed_run_asks_as_often_as_a_clean_one(paid, api, notes, monkeypatch):
    api.script["extractor"] = text("not JSON")
    stop_at("vectors", paid, notes, monkeypatch)
    assert len(paid.ingest(notes).warnings) == 3 and len(api.asked("extractor")) == 6  # each is tried twice


def test_replies_for_unfinished_documents_outlast_a_move(paid, api, notes):
    answer = api.script["extractor"]
    api.queued["extractor"] += [answer, answer]
    api.script["extractor"] = Fault(401, "authentication_error")
    with pytest.raises(ClaudeError):
        paid.ingest(notes)
    api.script["extractor"] = answer
    api.requests.clear()
    (notes / "moved").mkdir()
    for file in list(notes.glob("*.txt")):
        file.rename(notes / "moved" / file.name)
    assert len(paid.ingest(notes, prune=True).removed) == 3
    assert len(api.asked("extractor")) == 1 and len(paid.documents()) == 3
