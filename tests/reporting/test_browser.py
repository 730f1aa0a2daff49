"""What Chromium makes of a report, and of notebook output that nbconvert has exported."""

import pytest
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_notebook, new_output

from hoptrail import export
from hoptrail.reporting.rendering.characters import printable

# Paints each text's backgrounds and then its colour on a canvas, and gives the lowest WCAG ratio.
LOWEST_CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
  const paint = colour => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data]
      .map(v => v / 255).map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const ratios = [];
  for (const element of document.querySelectorAll('.hoptrail :not(style, title)')) {
    if (![...element.childNodes].some(node => node.nodeType === 3 && node.data.trim())) continue;
    const layers = [];
    for (let at = element; at; at = at.parentElement) {
      const box = at.querySelector(':scope > rect');
      layers.unshift(box ? getComputedStyle(box).fill : getComputedStyle(at).backgroundColor);
    }
    const behind = ['white', ...layers].map(paint).pop(), ink = paint(getComputedStyle(element).color);
    ratios.push([Math.max(behind, ink) / Math.min(behind, ink), element.outerHTML.slice(0, 80)]);
  }
  return ratios.sort((a, b) => a[0] - b[0])[0];
}"""
STYLES = """() => [...document.querySelectorAll('#host, #host *')]
  .map(element => getComputedStyle(element)).map(style => [...style].map(name => style.getPropertyValue(name)))"""


def opened(browser, content, theme="light"):
    """The page, and what it asks for. No request is let out."""
    page, requests = browser.new_page(color_scheme=theme, offline=True), []
    page.route("**/*", lambda route: (requests.append(route.request.url), route.abort()))
    page.route("http://localhost/", lambda route: route.fulfill(body=content, content_type="text/html; charset=utf-8"))
    page.goto("http://localhost/")
    return page, requests


def exported(results, theme):
    outputs = [new_output("display_data", {"text/html": result._repr_html_()}) for result in results.values()]
    # nbconvert's own page would fetch these scripts.
    exporter = HTMLExporter(theme=theme, mathjax_url="data:,", require_js_url="data:,")
    return exporter.from_notebook_node(new_notebook(cells=[new_code_cell(outputs=outputs)]))[0]


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("source", ["notebook", "report"])
def test_every_result_is_legible_inert_and_offline(browser, results, hostile, tmp_path, source, theme):
    if source == "notebook":
        content = exported(results, theme)
    else:
        content = export(list(results.values()), tmp_path / "report.html", title=hostile).read_text(encoding="utf-8")
    # A notebook's theme need not be the system's.
    page, requests = opened(browser, content, theme if source == "report" else {"dark": "light"}.get(theme, "dark"))

    cards = page.locator(".tex2jax_ignore.mathjax_ignore .ht-card")
    assert [printable(hostile) in text for text in cards.all_inner_texts()] == [True] * len(results)
    assert page.locator(".hoptrail :is(script, img, a, link, iframe)").count() == 0
    assert page.evaluate("window.hacked") is None
    assert requests == []

    red = page.evaluate("parseInt(getComputedStyle(document.querySelector('.hoptrail')).color.match(/\\d+/))")
    assert (red > 128) == (theme == "dark")
    ratio, element = page.evaluate(LOWEST_CONTRAST)
    assert ratio >= 4.5, element

    hops = page.locator(".ht-hop .ht-box").all()
    assert [hop.bounding_box()["width"] > 180 for hop in hops] == [True] * 4
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_output_leaves_the_host_page_alone_and_opens_a_hop_on_a_click(browser, results):
    host = "<div id=host><table><tr><th>a<td>b</table><mark>c</mark><cite>d</cite><svg><rect/><path/></svg></div>"
    page, _ = opened(browser, f"<!doctype html>{host}")
    before = page.evaluate(STYLES)
    page.evaluate("html => document.body.insertAdjacentHTML('beforeend', html)", results["Answer"]._repr_html_())
    assert page.evaluate(STYLES) == before
    assert not page.locator(".ht-query").first.is_visible()
    page.get_by_text("Each hop's query and reason").click()
    assert page.locator(".ht-query").first.is_visible()
