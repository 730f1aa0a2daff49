import pytest


@pytest.fixture(scope="session")
def make_pdf():
    """A PDF from pages of (x, y from the top, text) or (x, y, text, font, size). Fonts: R regular, B bold.

    An item may also be operators as text. `annotations` are dictionaries, and go on every page.
    """

    def line(x, y, text, font="R", size=10):
        escaped = text.replace("(", r"\(").replace(")", r"\)")
        return f"BT /{font} {size} Tf {x} {792 - y} Td ({escaped}) Tj ET"

    def build(pages, trailer="", annotations=()):
        fonts = (
            "/R <</Type/Font/Subtype/Type1/BaseFont/Helvetica>> /B <</Type/Font/Subtype/Type1/BaseFont/Helvetica-Bold>>"
        )
        kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
        added = " ".join(f"{3 + 2 * len(pages) + index} 0 R" for index in range(len(annotations)))
        form = f"/AcroForm<</Fields[{added}]>>" if any("Widget" in one for one in annotations) else ""
        objects = [f"<</Type/Catalog/Pages 2 0 R{form}>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
        for page in pages:
            stream = "\n".join(item if isinstance(item, str) else line(*item) for item in page)
            objects += [
                f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<<{fonts}>>>>"
                f"/Annots[{added}]/Contents {len(objects) + 2} 0 R>>",
                f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
            ]
        body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
        for number, content in enumerate([*objects, *annotations], 1):
            table += f"{len(body):010} 00000 n \n"
            body += f"{number} 0 obj\n{content}\nendobj\n"
        size = len(objects) + len(annotations) + 1
        end = f"trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF\n"
        return f"{body}xref\n0 {size}\n{table}{end}".encode("latin-1")

    return build
