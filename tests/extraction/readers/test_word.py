import pytest

NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def level(depth, style, text, more=""):
    return f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="{style}"/>{more}<w:lvlText w:val="{text}"/></w:lvl>'


def scheme(number, content):
    return f'<w:abstractNum w:abstractNumId="{number}">{content}</w:abstractNum>'


def numbered(number, of, more=""):
    return f'<w:num w:numId="{number}"><w:abstractNumId w:val="{of}"/>{more}</w:num>'


def place(number, depth):
    return f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>'


def clause(number=1, depth=0, more=""):
    return f"<w:p><w:pPr>{place(number, depth)}{more}</w:pPr><w:r><w:t>Text, and more;</w:t></w:r></w:p>"


@pytest.fixture
def texts(read, zipped):
    def of(body, numbering=""):
        parts = {
            "word/document.xml": f"<w:document {NAMESPACE}><w:body>{body}</w:body></w:document>",
            "word/numbering.xml": f"<w:numbering {NAMESPACE}>{numbering}</w:numbering>",
        }
        return [block.text.removesuffix(" Text, and more;") for block in read("a.docx", zipped(parts)).blocks]

    return of


def test_a_legal_level_has_arabic_numbers_with_their_zeros(texts):
    levels = level(0, "upperRoman", "Article %1") + level(1, "decimalZero", "Section %1.%2", "<w:isLgl/>")
    body = clause() * 3 + clause(depth=1) * 2
    assert texts(body, scheme(0, levels) + numbered(1, 0))[2:] == ["Article III", "Section 3.01", "Section 3.02"]


def test_lists_of_one_scheme_count_on_unless_they_restart(texts):
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="26"/></w:lvlOverride>'
    numbering = scheme(0, level(0, "lowerLetter", "(%1)")) + numbered(1, 0) + numbered(2, 0) + numbered(3, 0, restart)
    assert texts(clause(1) + clause(2) + clause(3) * 2, numbering) == ["(a)", "(b)", "(z)", "(aa)"]


def test_a_list_takes_its_levels_from_its_style(texts):
    defined = scheme(0, '<w:styleLink w:val="Terms"/>' + level(0, "decimal", "%1."))
    assert texts(clause() * 2, defined + scheme(1, '<w:numStyleLink w:val="Terms"/>') + numbered(1, 1)) == ["1.", "2."]


def test_tracked_changes_of_properties_and_paragraphs_are_accepted(texts):
    numbering = scheme(0, level(0, "decimal", "%1.") + level(1, "lowerLetter", "(%2)")) + numbered(1, 0)
    promoted = clause(more=f"<w:pPrChange><w:pPr>{place(1, 1)}</w:pPr></w:pPrChange>")
    removed = f"<w:p><w:pPr>{place(1, 0)}<w:rPr><w:del/></w:rPr></w:pPr><w:del><w:r/></w:del></w:p>"
    shown = (
        "<w:p><w:r><w:rPr><w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange></w:rPr><w:t>Shown.</w:t></w:r></w:p>"
    )
    assert texts(clause() + removed + promoted + shown, numbering) == ["1.", "2.", "Shown."]


@pytest.mark.parametrize(
    ("box", "shown"),
    [
        ('<w:sym w:font="Wingdings" w:char="F0FE"/>', "☒"),
        ('<w:sym w:font="Wingdings 2" w:char="00A3"/>', "☐"),
        (
            '<w:fldChar><w:ffData><w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox></w:ffData></w:fldChar>',
            "☒",
        ),
        ('<w:fldChar><w:ffData><w:checkBox><w:default w:val="0"/></w:checkBox></w:ffData></w:fldChar>', "☐"),
    ],
)
def test_a_tick_box_shows_its_state(texts, box, shown):
    assert texts(f"<w:p><w:r>{box}<w:t> Tarn is listed.</w:t></w:r></w:p>") == [f"{shown} Tarn is listed."]
