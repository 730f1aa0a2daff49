import pytest

from hoptrail import KnowledgeBase

INCOME = """
## Consolidated Statements of Operations

(in thousands, except per share data)

| | {new} | {old} |
|---|---|---|
| Net sales | ${sales[0]:,} | ${sales[1]:,} |
| Cost of sales | ({costs[0]:,}) | ({costs[1]:,}) |
| Operating income | {operating[0]:,} | {operating[1]:,} |
| Net income | {net[0]:,} | {net[1]:,} |
| Less: Net income attributable to noncontrolling interests | 10 | 10 |
| Net income attributable to Orrin | {own[0]:,} | {own[1]:,} |
"""
REST = """
## Consolidated Balance Sheets

(in thousands)

| | December 31, 2031 | December 31, 2030 |
|---|---|---|
| Current assets: | | |
| Cash and cash equivalents | $4,000 | $3,000 |
| Inventories | 6,000 | 5,000 |
| Total current assets | 10,000 | 8,000 |
| Property and equipment, net | 30,000 | 24,000 |
| Total assets | 40,000 | 32,000 |
| Current liabilities: | | |
| Accounts payable | 3,000 | 2,500 |
| Accrued wages | 1,000 | 900 |
| Total current liabilities | 4,000 | 3,900 |

## Consolidated Statements of Cash Flows

(in thousands)

| | 2031 | 2030 |
|---|---|---|
| Depreciation and amortization | $1,500 | $1,400 |
| Inventories | (1,000) | 200 |
| Net cash provided by operating activities | 9,000 | 7,000 |
| Purchases of property and equipment | (2,500) | (2,000) |

## Note 9. Segments

Net sales by segment were as follows (in thousands):

| | 2031 | 2030 |
|---|---|---|
| Valves | $45,000 | $30,000 |
| Filters | 15,000 | 18,000 |
| Total net sales | 60,000 | 48,000 |

## Note 10. Other measures

(in thousands)

| | 2031 | 2030 |
|---|---|---|
| Adjusted backlog | $7,700 | $6,600 |
| Warranty reserve | $310 | $280 |
| Deposit held in Lisbon | €90 | €80 |

## Note 11. Investee

Vesk Mining Ltd

Consolidated Statements of Operations (in thousands)

| | 2031 | 2030 |
|---|---|---|
| Revenue | $777 | $666 |
| Gross profit | 55 | 44 |

## Ownership

Orrin Pumps, Inc. acquired Tarn Nets Ltd in 2029.
"""


def report(year, sales, costs, rest=""):
    operating = [a - b for a, b in zip(sales, costs, strict=True)]
    net = [one - 2000 for one in operating]
    income = INCOME.format(
        new=year, old=year - 1, sales=sales, costs=costs, operating=operating, net=net, own=[one - 10 for one in net]
    )
    return f"# Orrin Pumps, Inc.\n\nAnnual report for the year ended December 31, {year}\n{income}{rest}"


@pytest.fixture(scope="session")
def reports(tmp_path_factory):
    """Fiction. The later report restates 2030, and its current liabilities for that year do not add up."""
    folder = tmp_path_factory.mktemp("figures") / "reports"
    folder.mkdir()
    (folder / "2030.md").write_text(report(2030, (50_000, 40_000), (40_000, 34_000)))
    (folder / "2031.md").write_text(report(2031, (60_000, 48_000), (45_000, 40_000), REST))
    with KnowledgeBase(folder.parent / "kb") as kb:
        kb.ingest(folder)
        yield kb
