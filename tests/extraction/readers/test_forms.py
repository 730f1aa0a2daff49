import pytest

from hoptrail import KnowledgeBase
from hoptrail.core.errors import ReadError

FORM = """<?xml version="1.0"?>
<f:ownershipDocument xmlns:f="urn:forms"><f:documentType>4</f:documentType>
<f:issuer><f:issuerCik>000042</f:issuerCik><f:issuerName>Orlin Inc.</f:issuerName></f:issuer>
<f:reportingOwner><f:rptOwnerName>Voss Ida</f:rptOwnerName><f:isOfficer>1</f:isOfficer></f:reportingOwner>
<f:reportingOwner><f:rptOwnerName>Reed Tom</f:rptOwnerName><f:shares><f:value>10</f:value></f:shares></f:reportingOwner>
<f:signatureDate>2024-03-09</f:signatureDate></f:ownershipDocument>"""

SUBMISSION = f"""<SEC-DOCUMENT>0000000042-24-000001.txt : 20240311
<SEC-HEADER>0000000042-24-000001.hdr.sgml : 20240311
CONFORMED SUBMISSION TYPE:\t4
FILED AS OF DATE:\t\t20240311
REPORTING-OWNER:
\tOWNER DATA:
\t\tCOMPANY CONFORMED NAME:\tVoss Ida
ISSUER:
\tCOMPANY DATA:
\t\tCOMPANY CONFORMED NAME:\tORLIN INC
\t\tCENTRAL INDEX KEY:\t0000000042
\tFORMER COMPANY:
\t\tFORMER CONFORMED NAME:\tTARN ROPE CO
</SEC-HEADER>
<DOCUMENT>\n<TYPE>4\n<TEXT>\n<XML>\n{FORM}\n</XML>\n</TEXT>\n</DOCUMENT>
<DOCUMENT>\n<TYPE>GRAPHIC\n<TEXT>\nbegin 644 logo.jpg\nM_]C_X\nend\n</TEXT>\n</DOCUMENT>
<DOCUMENT>\n<TYPE>EX-24\n<TEXT>\n<html><p>I appoint Tom Reed.</p></html>\n</TEXT>\n</DOCUMENT>
</SEC-DOCUMENT>"""


def test_an_xml_form_has_a_paragraph_for_each_party(read):
    document = read("a.txt", FORM)
    assert [block.text for block in document.blocks][1:4] == [
        "Issuer CIK: 000042\nIssuer name: Orlin Inc.",
        "Reporting owner name: Voss Ida\nIs officer: true",
        "Reporting owner name: Reed Tom\nShares: 10",
    ]
    assert document.metadata == {"form": "4", "company": "Orlin Inc.", "cik": "42", "date": "2024-03-09"}


def test_an_external_entity_is_not_read(read, save):
    outside = save("outside.txt", "private words")
    document = read("a.xml", f'<!DOCTYPE r [<!ENTITY e SYSTEM "{outside.as_uri()}">]><r><note>See &e; here</note></r>')
    assert [block.text for block in document.blocks] == ["Note: See here"]
    assert "entities" in document.warnings[0]


def test_truncated_xml_says_so(read):
    with pytest.raises(ReadError, match="truncated"):
        read("a.xml", FORM[:200])


def test_a_submission_is_its_header_and_then_its_exhibits(read):
    document = read("a.txt", SUBMISSION)
    texts = [block.text for block in document.blocks]
    assert document.metadata == {"form": "4", "company": "ORLIN INC", "cik": "42", "date": "2024-03-11"}
    assert "ORLIN INC" in texts[2] and texts[2].endswith("Former conformed name: TARN ROPE CO")
    assert [block.text for block in document.blocks if block.kind == "heading"] == ["Form 4", "Exhibit 24"]
    assert texts[-1] == "I appoint Tom Reed." and not document.warnings


def test_a_truncated_submission_warns(read):
    assert "truncated inside EX-24" in read("a.txt", SUBMISSION[: SUBMISSION.index("Reed.")]).warnings[0]


SCHEDULE = """<edgarSubmission><submissionType>SCHEDULE 13G</submissionType>
<eventDateRequiresFilingThisStatement>09/30/2024</eventDateRequiresFilingThisStatement>
<issuerInfo><issuerName>Orlin Inc.</issuerName><issuerCik>42</issuerCik></issuerInfo>
<coverPageHeaderReportingPersonDetails><reportingPersonName>Vell Fund Ltd</reportingPersonName>
<citizenshipOrOrganization>E9</citizenshipOrOrganization><classPercent>7.5</classPercent>
</coverPageHeaderReportingPersonDetails></edgarSubmission>"""


def test_a_schedule_gives_its_event_date_and_a_foreign_place(save, tmp_path):
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.ingest(save("a.xml", SCHEDULE), progress=False)
        assert kb.documents().metadata[0]["period"] == "2024-09-30"
        assert list(kb.facts().query("relation == 'INCORPORATED_IN'").object) == ["Cayman Islands"]


def test_a_value_keeps_the_mark_of_its_footnote(read):
    marked = FORM.replace("</f:value>", '</f:value><f:footnoteId id="F2"/>').replace(
        "<f:signatureDate>",
        '<f:footnotes><f:footnote id="F2">Held by a trust.</f:footnote></f:footnotes><f:signatureDate>',
    )
    text = "\n".join(block.text for block in read("a.xml", marked).blocks)
    assert "Shares: 10\nShares footnote: (F2)" in text and "Footnote: (F2) Held by a trust." in text
