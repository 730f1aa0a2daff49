"""Each screen's main job, in Chromium."""

import io
import re
import zipfile

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

HOSTILE = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>'
expect.set_options(timeout=60_000)


@pytest.fixture
def visit(browser):
    """Opens the printed link. No page may log an error, break its policy, or call another host."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 800}), []

    def visit(served, screen, token=None):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda one: one.url.removeprefix("blob:").startswith(served.url) or faults.append(one.url))
        page.goto(f"{served.url}/#token={token or served.tokens.full}")
        page.wait_for_url(re.compile("#/(ask|documents)"))
        page.get_by_role("navigation", name="Screens").get_by_role("link", name=screen).click()
        return page

    yield visit
    context.close()
    assert not faults


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def confirm(page, verb):
    click(page.get_by_role("dialog"), verb)
    expect(page.get_by_role("dialog")).to_have_count(0)


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.keyboard.press("Enter")
    return page.locator("article").filter(has=page.get_by_role("heading", name=question))


def test_documents_are_added_tagged_opened_and_removed(kb, serve, visit, report_pdf):
    page = visit(serve(kb), "Documents")
    expect(page.get_by_text("Start by adding documents")).to_be_visible()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("tarn.pdf", report_pdf)
    name = "<img src=x onerror=hacked=1>.txt"
    files = {"room.zip": packed.getvalue(), "cut.pdf": report_pdf[:200], name: f"A note. {HOSTILE}".encode()}
    page.locator("input[type=file]").first.set_input_files(
        [{"name": one, "mimeType": "application/octet-stream", "buffer": data} for one, data in files.items()]
    )
    expect(page.get_by_text("2 added, 1 failed")).to_be_visible()
    expect(page.get_by_text("Get a complete copy")).to_be_visible()
    click(page, name, "link")
    expect(page.locator("#source")).to_contain_text(HOSTILE)
    page.keyboard.press("Escape")
    expect(page.locator("#source")).to_be_hidden()

    page.get_by_label("Select room.zip/tarn.pdf").check()
    click(page, "Tag")
    page.get_by_label("Tags to add").fill("deal A")
    confirm(page, "Save")
    click(page, "deal A", "link")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_label("Select all").check()
    click(page, "Remove")
    confirm(page, "Remove")
    assert list(kb.documents().id) == [name]
    assert page.evaluate("window.hacked") is None


def test_an_answer_opens_on_its_page_by_keyboard_and_outlasts_a_reload(served, visit):
    page = visit(served, "Ask")
    expect(page.locator("#status")).to_contain_text("Text stays on the server")
    turn = ask(page, "Who audits Tarn Nets Ltd?")
    expect(turn.locator(".short")).to_have_text("Holm & Reed LLP")
    turn.locator("a.citation").first.focus()
    page.keyboard.press("Enter")
    expect(page.get_by_alt_text("Page 2 of tarn.pdf")).to_be_visible()
    expect(page.locator(".highlight")).to_have_count(2)
    page.reload()
    expect(page.locator(".highlight")).to_have_count(2)
    expect(page.locator(".short")).to_have_text("Holm & Reed LLP")
    page.go_back()
    expect(page.locator("#source")).to_be_hidden()

    page.go_forward()
    expect(page.locator(".highlight")).to_have_count(2)
    turn = ask(page, "By what percentage did its revenue grow in 2031?")
    expect(turn.locator(".calculation")).to_contain_text("Revenue | 4,180 | 3,905")
    click(page, "New question", "link")
    click(page, "Who audits Tarn Nets Ltd?", "link")
    expect(page.locator("article")).to_have_count(2)


def test_a_person_says_which_company_is_meant(served, visit):
    page = visit(served, "Ask")
    turn = ask(page, "Who audits Marlow?")
    turn.get_by_role("button", name="Marlow Foods Inc.").click()
    expect(turn.locator(".short")).to_have_text("Roe & Lamb LLP")


def test_an_entity_is_explored_and_corrected(served, visit):
    page = visit(served, "Entities")
    page.get_by_label("Search names").fill("elm foods")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Elm Foods Inc.").click()
    click(page, "Ownership", "link")
    expect(page.locator(".node")).to_have_count(3)
    click(page, "Facts", "link")
    page.get_by_role("row").filter(has=page.get_by_role("link", name="Fenwick Partners LP", exact=True)).get_by_role(
        "button"
    ).click()
    confirm(page, "Reject")
    assert "Fenwick Partners LP" not in set(served.kb.owners("Elm Foods Inc.").owner)

    click(page, "Merge")
    page.get_by_label("Find the entity").fill("Marlow Foods")
    page.get_by_label("The same as").select_option(label="Marlow Foods Inc.")
    confirm(page, "Merge")
    assert served.kb.entity("Elm Foods Inc.").id == served.kb.entity("Marlow Foods Inc.").id
    page.get_by_role("navigation", name="Entities").get_by_role("link").first.click()
    click(page, "Names", "link")
    click(page.get_by_role("row", name="Marlow Foods"), "Split")
    confirm(page, "Split")
    assert served.kb.entity("Elm Foods Inc.").id != served.kb.entity("Marlow Foods Inc.").id

    page.goto(f"{served.url}/#/entities?id=Pemberton+%26+Vale+LLP&tab=graph")
    expect(page.locator(".node")).to_have_count(2)
    click(page, "Harrowgate Holdings, Inc.")
    expect(page.get_by_role("button", name="Brightwater Sensors, Inc.")).to_be_visible()
    page.locator(".edge[aria-label*='audited by'] text").click()
    expect(page.locator("#source mark").first).to_contain_text("Pemberton")


def test_a_review_is_filled_signed_off_and_exported(served, visit):
    page = visit(served, "Review")
    page.get_by_label("New column").fill("Governing law")
    click(page, "Add column")
    expect(page.get_by_text("documents examined")).to_be_visible()
    page.get_by_role("row", name="agreements/supply.txt").get_by_role("link").click()
    expect(page.locator("#source mark")).to_contain_text("governed by")
    page.get_by_label("Value").fill("Scotland")
    page.get_by_label("Your name").fill("Ada")
    click(page, "Sign off")
    expect(page.locator("td.signed")).to_have_text("✓ Scotland")
    with page.expect_download() as saving:
        click(page, "Export XLSX")
    sheet = load_workbook(io.BytesIO(saving.value.path().read_bytes())).active
    assert "Scotland" in [cell for row in sheet.values for cell in row]
    click(page, "NDA")
    expect(page.get_by_role("columnheader").nth(5)).to_be_visible()
    expect(page.locator("td.signed")).to_have_text("✓ Scotland")


def test_a_figure_of_a_spread_is_marked_in_its_row(served, visit):
    page = visit(served, "Figures")
    click(page, "Tarn Nets Ltd", "link")
    expect(page.get_by_label("Chart of Revenue").locator("circle")).to_have_count(2)
    page.get_by_role("link", name="3,905").click()
    expect(page.get_by_alt_text("Page 3 of tarn.pdf")).to_be_visible()
    left = page.locator(".highlight.figure").evaluate("box => parseFloat(box.style.left)")
    assert left == pytest.approx(100 * 460 / 612, abs=0.5)


def test_a_finding_is_read_and_dismissed(served, visit):
    page = visit(served, "Audit")
    click(page, "Run the audit")
    finding = page.locator("article").filter(has_text="Stakes over 100")
    finding.locator("a.citation").first.click()
    expect(page.locator("#source mark")).to_contain_text("60%")
    click(finding, "Dismiss")
    page.get_by_label("Reason").fill("Two classes of shares")
    confirm(page, "Dismiss")
    click(page, "Dismissed (1)", "link")
    expect(finding).to_contain_text("Dismissed: Two classes of shares")


def test_a_colleague_is_offered_no_change_and_a_stranger_nothing(served, visit):
    page = visit(served, "Documents", served.tokens.read)
    expect(page.get_by_role("link", name="tarn.pdf")).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("Add|Remove|Tag"))).to_have_count(0)
    assert served.tokens.read not in page.url + page.evaluate("JSON.stringify(localStorage)")
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
