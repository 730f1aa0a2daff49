import sqlite3
import sys
import traceback
from contextlib import closing
from urllib.parse import urlsplit

import psycopg
import pytest
from claude_api import calls
from claude_script import (
    PARENT,
    cite,
    claims_of,
    draft,
    grade,
)

from hoptrail import HoptrailError, KnowledgeBase, SqlDatabase

AMPLE = 600  # seconds; no test waits for them
TOTAL = "SELECT customer, sum(amount) AS total FROM invoices WHERE customer LIKE 'Harrowgate%' GROUP BY customer"
ROW = "customer: Harrowgate Holdings, Inc. | total: 1500"


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    for engine in ("sql_sqlite", "sql_postgres"):
        monkeypatch.setattr(f"hoptrail.agent.external.{engine}._CONNECT_SECONDS", AMPLE)
    monkeypatch.setattr("hoptrail.agent.external.sql.SECONDS", AMPLE)


def run(place, query, seconds=AMPLE, **options):
    (offer,) = SqlDatabase(place, **options).offers()
    return offer.run({"query": query}, seconds)


def not_refused(place, queries, match="", **options):
    (offer,) = SqlDatabase(place, **options).offers()
    outcomes = {}
    for query in queries:
        try:
            outcomes[query] = offer.run({"query": query}, AMPLE)
        except HoptrailError as error:
            if match not in str(error):
                outcomes[query] = error
    return outcomes


def test_a_question_joins_a_graph_hop_with_a_sql_result(demo, api, changes):
    def bill(request):
        return calls(grade(request, claims_of(request)[0][1]["quote"]), ("sql", {"query": TOTAL}))

    def write(request):
        return calls(("answer", draft([*claims_of(request), ("It was billed 1500.", cite(request, ROW))], ["1500"])))

    api.queued["researcher"] += [calls(PARENT), bill, write]
    with KnowledgeBase(demo.path, reasoner="claude", tools=[SqlDatabase(changes)], log=False) as kb:
        answer = kb.ask("How much have we billed the parent of Brightwater Sensors?")

    assert (answer.status, answer.short) == ("answered", "1500")
    assert [(hop.tool, hop.verdict, hop.parents) for hop in answer.trail] == [
        ("neighbours", "keep", []),
        ("sql", "keep", [0]),
    ]
    assert [(one.tool, one.query) for one in answer.citations] == [(None, None), ("sql", TOTAL)]
    assert answer.citations[1].quote == ROW
    sent = str([request.body for request in api.requests])
    assert "invoices(id integer, customer text" in sent.lower()
    assert "fixture-pass" not in sent + answer.model_dump_json()


def test_a_write_is_refused_in_the_loop_and_claude_is_told(demo, api, changes, one_call):
    one_call("sql", {"query": "DELETE FROM invoices"}, "anything")
    with KnowledgeBase(demo.path, reasoner="claude", tools=[SqlDatabase(changes)], log=False) as kb:
        answer = kb.ask("Clear the ledger")
    assert answer.status == "not_found" and "read-only" in answer.trail[0].reason
    assert run(changes, "SELECT count(*) AS n FROM invoices") == "n: 3"


WRITES = [
    "DELETE FROM invoices",
    "  /* SELECT */ update invoices SET amount = 0",
    "INSERT INTO invoices VALUES (9, 'x', 1, NULL) RETURNING id",
    "WITH x AS (SELECT 1) DELETE FROM invoices",
    "WITH gone AS (DELETE FROM invoices RETURNING id) SELECT * FROM gone",
    "SELECT 1; DELETE FROM invoices",
    "SELECT 1; COMMIT; DELETE FROM invoices",
    "SELECT 1\x00; DELETE FROM invoices",
    "DROP TABLE invoices",
    "ALTER TABLE invoices ADD COLUMN x text",
    "CREATE TABLE copied AS SELECT * FROM invoices",
    "CREATE TEMP TABLE copied (x text)",
    "SELECT * INTO copied FROM invoices",
    "EXPLAIN ANALYZE DELETE FROM invoices",
    "BEGIN",
    "ANALYZE",
    "VACUUM",
    "",
]


def test_sqlite_cannot_be_changed_or_made_to_write_files(sqlite):
    before, other = sqlite.read_bytes(), sqlite.parent / "other.db"
    own = [
        f"VACUUM INTO '{other}'",
        f"ATTACH '{other}' AS other",
        "PRAGMA query_only = OFF",
        "PRAGMA journal_mode = WAL",
        "PRAGMA user_version = 3",
        "REPLACE INTO invoices VALUES (1, 'x', 1, NULL)",
        "UPDATE sqlite_master SET sql = ''",
        "QUERY PLAN SELECT 1",
        f"SELECT load_extension('{other}')",
    ]
    assert not_refused(sqlite, WRITES + own) == {}
    assert sqlite.read_bytes() == before and list(sqlite.parent.iterdir()) == [sqlite]


def test_postgres_refuses_writes_and_what_a_read_only_transaction_allows(postgres):
    own = [
        "COPY invoices TO STDOUT",
        "COPY (SELECT 1) TO PROGRAM 'true'",
        "SET transaction_read_only = off",
        "DO $$ BEGIN DELETE FROM invoices; END $$",
        "NOTIFY channel",
        "LOCK invoices",
        "SELECT * FROM invoices FOR UPDATE",
        "SELECT U&\"pg\\005fread_file\"('PG_VERSION')",
        "SELECT rolpassword FROM pg_authid",
        "SELECT * FROM pg_file_settings",
    ]
    functions = [
        "SELECT nextval('tickets')",
        "SELECT set_config('statement_timeout', '0', true)",
        "SELECT pg_read_file('PG_VERSION')",
        "SELECT pg_catalog.\"pg_read_file\" /* */ ('PG_VERSION')",
        "SELECT ('PG_VERSION'::text).PG_READ_FILE",
        "SELECT ('PG_VERSION'::text). -- \n pg_read_file",
        "SELECT * FROM pg_ls_dir('.')",
        "SELECT pg_advisory_lock(1)",
        "SELECT pg_notify('a', 'b')",
        "SELECT lo_create(0)",
        "SELECT query_to_xml('SELECT 1', true, true, '')",
        "SELECT table_to_xml('sal' || 'aries', true, true, '')",
        "SELECT current_setting('data_directory')",
        "SELECT peek(1)",
    ]
    assert not_refused(postgres, WRITES + own) == {}
    assert not_refused(postgres, functions, "The function") == {}
    with psycopg.connect(postgres) as database:
        state = "SELECT count(*), sum(amount), to_regclass('copied'), (SELECT is_called FROM tickets) FROM invoices"
        assert database.execute(state).fetchone() == (3, 1570, None, False)


def test_tables_limits_what_is_shown_and_what_is_read(changes):
    tables = ["invoices", "staff"]
    reads = [
        "SELECT pay FROM salaries",
        'SELECT count(*) FROM"salaries"',
        "SELECT 1 FROM invoices WHERE EXISTS (SELECT 1 FROM /**/ SALARIES WHERE pay > 5)",
        "SELECT id FROM invoices JOIN salaries USING (id)",
        "SELECT n.pay FROM (SELECT 987654 AS pay) n NATURAL JOIN salaries",
        "WITH staff AS (SELECT pay FROM salaries) SELECT * FROM staff",
        "SELECT person FROM staff UNION SELECT CAST(pay AS text) FROM salaries",
        "SELECT pay FROM payroll",
        "SELECT count(*) FROM payroll",
    ]
    if isinstance(changes, str):
        reads += ["TABLE salaries", "SELECT * FROM ONLY (public.salaries)", "SELECT * FROM pg_stats"]
        reads += ["SELECT * FROM information_schema.columns", "SELECT relname FROM pg_class"]
    else:
        reads += ["SELECT * FROM main.'salaries'", "SELECT * FROM [salaries]", "SELECT sql FROM sqlite_schema"]
        assert not_refused(changes, ["SELECT * FROM pragma_table_info('salaries')"], tables=tables) == {}
    assert not_refused(changes, reads, "may not be read", tables=tables) == {}
    assert run(changes, "SELECT * FROM staff", tables=tables) == "person: Ada"
    assert run(changes, "SELECT salaries FROM invoices WHERE id = 1", tables=tables) == "salaries: NULL"
    assert "pay" not in SqlDatabase(changes, tables=tables).offers()[0].description
    with pytest.raises(HoptrailError, match=r"'invoice'.*invoices"):
        SqlDatabase(changes, tables=["invoice"]).offers()


def test_a_view_may_have_the_name_of_the_table_behind_it(postgres):
    tables = ["reports.salaries"]
    assert run(postgres, "SELECT * FROM reports.salaries;", tables=tables) == "person: Ada"
    assert not_refused(postgres, ["SELECT pay FROM reports.salaries r, salaries"], "may not", tables=tables) == {}


def test_ordinary_queries_run(changes):
    query = """WITH big AS (SELECT i.*, rank() OVER (ORDER BY amount DESC) AS place FROM invoices i) -- delete; drop
               SELECT upper(substr(b.customer, 1, 4)) AS who, coalesce(salaries, 'a|b') AS note, length(customer) AS n
               FROM big b WHERE place IN (1) AND customer NOT LIKE '%;%';"""
    assert run(changes, query) == 'who: HARR | note: "a|b" | n: 25'
    assert run(changes, "SELECT max(amount) AS most FROM invoices") == "most: 1200"
    assert run(changes, "SELECT * FROM invoices WHERE id = 0") == ""
    with pytest.raises(HoptrailError, match="no_such"):
        run(changes, "SELECT no_such FROM invoices")
    if isinstance(changes, str):
        dates = "to_char(date_trunc('month', DATE '2024-03-09'), 'YYYY-MM') AS m, 'infinity'::date AS d"
        assert run(changes, f"SELECT {dates}, 1.5::numeric(9, 2) AS x") == "m: 2024-03 | d: infinity | x: 1.50"
    else:
        with closing(sqlite3.connect(changes)) as database:
            database.executescript("CREATE VIRTUAL TABLE memos USING fts5(body); INSERT INTO memos VALUES ('late')")
        assert run(changes, "SELECT body FROM memos WHERE memos MATCH 'late'", tables=["memos"]) == "body: late"
        assert run(changes, "SELECT value FROM json_each('[4]')") == "value: 4"


def test_time_and_size_are_limited_and_a_cut_is_told(changes):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    *rows, note = run(changes, endless.format("i")).splitlines()
    assert len(rows) == 200 and note.startswith("CUT SHORT")
    assert "CUT" not in run(changes, endless.format("i") + " LIMIT 200")
    for width in (500, 9000):
        result = run(changes, endless.format(f"'{'x' * width}' AS x"))
        assert len(result) < 8000 and "CUT SHORT" in result
    with pytest.raises(HoptrailError, match="stopped at its limit"):
        run(changes, endless.format("count(*)"), seconds=0.3)


def test_the_schema_is_live_and_bounded(sqlite):
    source = SqlDatabase(f"sqlite:///{sqlite}", description="Our ledger.")
    assert source.offers()[0].description.startswith("Our ledger.")
    with closing(sqlite3.connect(sqlite)) as database:
        tables = "".join(f"CREATE TABLE wide_table_{n} (one text, two text);" for n in range(600))
        database.executescript(f"BEGIN; {tables} COMMIT")
    told = source.offers()[0].description
    assert len(told) < 8600 and "more, whose columns" in told


def test_a_missing_or_damaged_file_is_an_error_and_is_not_made(tmp_path):
    with pytest.raises(HoptrailError, match="no SQLite file"):
        SqlDatabase(tmp_path / "none.db").offers()
    assert not list(tmp_path.iterdir())
    (tmp_path / "notes.db").write_text("Not a database, though long enough to have a header. " * 9)
    with pytest.raises(HoptrailError, match="not a database"):
        SqlDatabase(tmp_path / "notes.db").offers()


def test_the_password_is_never_shown(postgres):
    server = f"127.0.0.1:{urlsplit(postgres).port}/postgres"
    assert "fixture-pass" not in repr(SqlDatabase(postgres))
    places = [f"postgresql+psycopg://ledger:{one}@{server}" for one in ("hush", "a@hush", "hush/a", "hush%zz")]
    for place in [*places, f"mysql://ledger:hush@{server}", "password=hush", f"ledger:hush@{server}"]:
        with pytest.raises(HoptrailError) as caught:
            SqlDatabase(place).offers()
        assert "hush" not in "".join(traceback.format_exception(caught.value))


def test_a_missing_driver_names_the_extra(monkeypatch, postgres):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "hoptrail.agent.external.sql_postgres", raising=False)
    with pytest.raises(HoptrailError, match=r"\.\[sql\]"):
        SqlDatabase(postgres)
