import json
from datetime import date

import docx
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from lxml import html
from markdown_it import MarkdownIt

from hoptrail import Answer, HoptrailError, export
from hoptrail.core.findings import Audit
from hoptrail.core.reviews import Review
from hoptrail.reporting.rendering.characters import printable

SUFFIXES = ["html", "md", "docx", "xlsx", "csv", "json"]
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "  =1"]


def read_back(path):
    """A file's text, as the program that opens it would show it."""
    match path.suffix:
        case ".html":
            return html.fromstring(path.read_bytes()).text_content()
        case ".md":
            return markdown_page(path).text_content()
        case ".docx":
            return "".join(docx.Document(path).element.xpath("//w:t/text()"))
        case ".xlsx":
            return " ".join(str(cell) for sheet in openpyxl.load_workbook(path) for row in sheet.values for cell in row)
    return " ".join(map(str, pd.read_csv(path, header=None).to_numpy().flat))


def markdown_page(path):
    return html.fromstring(MarkdownIt().enable(["table", "strikethrough"]).render(path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("suffix", ["html", "md", "docx", "xlsx", "csv"])
def test_every_result_keeps_its_text_word_for_word(results, hostile, tmp_path, suffix):
    for name, result in results.items():
        assert printable(hostile) in read_back(result.save(tmp_path / f"{name}.{suffix}")), name


def test_json_reads_back_as_the_same_result(results, tmp_path):
    for result in results.values():
        assert type(result).model_validate_json(result.save(tmp_path / "one.json").read_bytes()) == result
    both = json.loads(export([results["Answer"]] * 2, tmp_path / "two.json").read_bytes())
    assert [Answer(**one) for one in both] == [results["Answer"]] * 2


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_results_with_nothing_in_them_are_written(tmp_path, suffix):
    for empty in (Audit(), Review(questions=[]), pd.DataFrame(), nx.Graph(), []):
        assert export(empty, tmp_path / f"empty.{suffix}").stat().st_size


def test_markdown_has_no_markup_from_a_document(results, tmp_path):
    table = pd.DataFrame({"a|b": ["~~x~~ _y_ a_b", "1. x\n# y", "<http://localhost>", "[1](x)", "[1]: x", "\\"]})
    page = markdown_page(export([*results.values(), table], tmp_path / "memo.md", title="<b>#"))
    assert not page.xpath("//script | //img | //a | //code | //b | //s | //ol | //td/*")
    assert [cell.text for cell in page.xpath("//table[last()]//td")] == [
        one.replace("\n", " · ") for one in table["a|b"]
    ]


def test_a_memo_numbers_each_source_once(results, tmp_path):
    first = results["Finding"].citations[0]
    second = first.model_copy(update={"quote": "Second quote.", "location": "b.pdf, page 3"})
    findings = [results["Finding"].model_copy(update={"citations": cited}) for cited in ([first], [second, first])]
    lines = [one.text for one in docx.Document(Audit(open=findings).save(tmp_path / "memo.docx")).paragraphs]
    assert [line for line in lines if line.startswith("Evidence")] == ["Evidence: [1]", "Evidence: [2][1]"]
    assert lines[lines.index("[2] b.pdf, page 3") + 1] == "Second quote."


def test_a_workbook_has_text_numbers_and_dates_but_no_formula(tmp_path):
    values = [*FORMULAS, "#N/A", "007", -1.5, np.int64(3), True, None, np.nan, 10**18, date(2020, 1, 2), ["a", "b"]]
    sheet = openpyxl.load_workbook(export(pd.DataFrame({"=A1": values}), tmp_path / "table.xlsx")).active
    assert {cell.data_type for cell in sheet["A"][:9]} == {"s"}
    rest = [-1.5, 3, True, None, None, str(10**18), pd.Timestamp("2020-01-02"), "a\nb"]
    assert [cell.value for cell in sheet["A"]] == ["=A1", *values[:8], *rest]


@pytest.mark.parametrize("text", ["word " * 9000, "😀" * 20_000], ids=["long", "wide"])
def test_text_too_long_for_a_cell_is_kept_on_another_sheet(tmp_path, text):
    book = openpyxl.load_workbook(export(pd.DataFrame({"quote": [text]}), tmp_path / "long.xlsx"))
    assert book["Table"]["A2"].value.startswith("[Too long for a cell")
    assert "".join(part for _, cell, _, part in book["Long text"].values if cell == "A2") == text


def test_csv_guards_formulas_and_keeps_numbers(tmp_path):
    path = export(pd.DataFrame({"=text": FORMULAS, "number": -2.5}), tmp_path / "table.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert pd.read_csv(path).to_dict("list") == {"'=text": [f"'{one}" for one in FORMULAS], "number": [-2.5] * 6}


def test_tables_lose_neither_an_index_nor_an_unreadable_document(results, tmp_path):
    counts = pd.DataFrame({"kind": ["a", "a"], "n": [1, 2]}).groupby("kind").sum()
    assert json.loads(export(counts, tmp_path / "counts.json").read_bytes()) == [{"kind": "a", "n": 3}]
    assert pd.read_csv(export(counts, tmp_path / "counts.csv")).to_dict("records") == [{"kind": "a", "n": 3}]
    assert "scan.pdf (unreadable: " in read_back(results["Review"].save(tmp_path / "review.csv"))


def test_answers_share_a_table_and_other_results_get_sheets(results, tmp_path):
    assert len(pd.read_csv(export([results["Answer"]] * 3, tmp_path / "answers.csv"))) == 3
    book = openpyxl.load_workbook(export([results["Audit"]] * 2, tmp_path / "audits.xlsx"))
    assert book.sheetnames == ["Findings", "Dismissed", "Findings 2", "Dismissed 2"]


def test_graphml_takes_missing_listed_and_mixed_attributes(results, hostile, tmp_path):
    graph = nx.MultiDiGraph()
    graph.add_node("a", name=hostile, aliases=["A", "Ä"], born=None)
    graph.add_edge("a", "b", percent=60, note=1, since=date(2020, 1, 2))
    graph.add_edge("a", "b", percent=np.float32(0.5), note="x", since=None)
    read = nx.read_graphml(export(graph, tmp_path / "graph.graphml"))
    assert read.nodes["a"] == {"name": printable(hostile), "aliases": '["A","Ä"]'}
    edges = [attributes for *_, attributes in read.edges(data=True)]
    assert edges == [{"percent": 60, "note": "1", "since": "2020-01-02"}, {"percent": 0.5, "note": "x"}]
    assert graph.nodes["a"]["born"] is None
    for name in ("Paths", "Ownership", "Profile"):
        read = nx.read_graphml(results[name].save(tmp_path / "graph.graphml"))
        assert (read["b"]["a"]["percent"], read["a"]["b"]["percent"]) == (60, 10)


def test_what_cannot_be_written_is_refused_and_leaves_the_folder_as_it_was(results, tmp_path):
    answer = results["Answer"]
    (tmp_path / "folder.html").mkdir()
    (tmp_path / "old.graphml").write_text("old")
    for value, name, message in [
        (answer, "answer.pdf", "no export format"),
        (answer, "old.graphml", "not a graph"),
        (answer, "missing/answer.html", "Cannot write"),
        (answer, "folder.html", "Cannot write"),
        ([answer, results["Audit"]], "both.csv", "one table"),
        ("words", "words.html", "cannot be exported"),
        (None, "none.json", "cannot be exported"),
    ]:
        with pytest.raises(HoptrailError, match=message):
            export(value, tmp_path / name)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder.html", "old.graphml"]
    assert (tmp_path / "old.graphml").read_text() == "old"
