"""The guard on its own: none of these queries is sent anywhere."""

import pytest

from hoptrail.core.errors import QueryError
from hoptrail.graph.stores.guard import check_query


@pytest.mark.parametrize(
    "cypher",
    [
        "match (n:Set)-[r:DELETE|OWNS*1..5]->(m {create: 1}) return n.set, m.load as remove order by remove desc",
        "MATCH (n) WITH n.name AS set, n AS delete WHERE set IS NOT NULL RETURN DISTINCT set, delete LIMIT 1",
        "MATCH (n) WHERE n.id IN $delete AND (n.call STARTS WITH 'caf\\u00e9') RETURN n.aliases[0..size(n.aliases)]",
        "MATCH (n) CALL (n) { MATCH (n)--(m) RETURN count(m) AS degree } RETURN degree",
        "CALL db.labels() YIELD label RETURN label",
        "CALL show_tables() RETURN *",
        "RETURN duration.between(date('2020-01-01'), date()), 1.5e3, 'C:\\\\users', \"a 'b\"",
    ],
)
def test_reads_pass(cypher):
    check_query(cypher)


@pytest.mark.parametrize(
    ("cypher", "cause"),
    [
        ("cReAtE (n)", "changes the graph"),
        ("MATCH (n)/**/MERGE(m)", "changes the graph"),
        ("MATCH (n) WITH * REMOVE n.name", "changes the graph"),
        ("MATCH (n) // note\rDELETE n", "changes the graph"),
        ("MATCH (n) CALL { INSERT (m) } RETURN n", "changes the graph"),
        ("MATCH (n) FOREACH (x IN [1] | SET n.a = x)", "changes the graph"),
        ("MATCH (n) WHERE n.name = 'a\\\\' DELETE n //'", "changes the graph"),
        ("MATCH (`a\\`) DELETE `a\\`", "changes the graph"),
        ("MATCH (n) WHERE 1 = 1DELETE n", "runs into a word"),
        ("WITH [1] AS not WHERE 1 IN not LOAD CSV FROM 'x' AS row RETURN row", "outside the graph"),
        ("WITH 1 AS by WHERE 1 = by LOAD WITH HEADERS (a STRING) FROM 'x' RETURN a", "outside the graph"),
        ("MATCH (n) WITH n.as AS as LOAD FROM 'x' RETURN *", "outside the graph"),
        ("ATTACH 'x' AS other (dbtype lbug)", "outside the graph"),
        ("INSTALL json", "outside the graph"),
        ("IMPORT DATABASE 'x'", "outside the graph"),
        ("BEGIN TRANSACTION", "transactions"),
        ("CHECKPOINT", "transactions"),
        ("CALL { RETURN 1 } IN TRANSACTIONS", "transactions"),
        ("USE system SHOW USERS", "administers"),
        ("PROFILE RETURN 1", "must start with"),
        ("RETURN 1; RETURN 2", "more than one statement"),
        ("CALL dbms.listConfig()", "listed procedure"),
        ("MATCH (n) CALL `dbms`.`components` YIELD name RETURN name", "listed procedure"),
        ("CALL read_csv_serial('x') RETURN *", "listed procedure"),
        ("CALL threads=1", "listed procedure"),
        ("CALL", "listed procedure"),
        ("RETURN apoc . /* */ cypher.runFirstColumn('x')", "own functions"),
        ("RETURN `apoc.util`.sleep(1)", "own functions"),
        ("RETURN 'a\\u0027 CREATE (n) //'", "Unicode escape"),
        ("RETURN 1 // \\u000a CREATE (n)", "Unicode escape"),
        ("MATCH (n) \\u0044ELETE n", "Unicode escape"),
        ("RETURN 'open", "never closed"),
        ("RETURN 1 /* open", "never closed"),
        ("RETURN (1]", "closes nothing"),
        ("RETURN " + "(" * 5000, "nested"),
        ("RETURN " + "NOT " * 5000 + "true", "operators"),
        ("RETURN " + "CASE WHEN true THEN " * 50 + "1" + " END" * 50, "nested"),
        ("RETURN '\x00'", "null character"),
        (" // nothing", "empty"),
        pytest.param("RETURN 1" + " " * 100_000, "longer than", id="long"),
        (None, "must be text"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_all_else_is_refused_with_the_cause(cypher, cause):
    with pytest.raises(QueryError, match=cause):
        check_query(cypher)


def test_comments_never_reach_the_database():
    assert check_query("RETURN /* a **/ 1 // */ CREATE (n)").cypher.split() == ["RETURN", "1"]
