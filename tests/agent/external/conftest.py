import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from ports import reserved_port

PASSWORD = "fixture-pass-7391"
LEDGER = """
CREATE TABLE invoices (id integer PRIMARY KEY, customer text, amount integer, salaries text);
INSERT INTO invoices VALUES (1, 'Harrowgate Holdings, Inc.', 1200, NULL), (2, 'Harrowgate Holdings, Inc.', 300, NULL),
                            (3, 'Tidewell Charts GmbH', 70, NULL);
CREATE TABLE salaries (id integer PRIMARY KEY, person text, pay integer);
INSERT INTO salaries VALUES (1, 'Ada', 987654);
CREATE VIEW staff AS SELECT person FROM salaries;
CREATE VIEW payroll AS SELECT person, pay FROM salaries;
"""


@pytest.fixture(scope="session")
def postgres():
    """The URL of a throwaway cluster on loopback. It logs in as the superuser, whom no privilege holds back."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    programs, user = Path(found).resolve().parent, "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, reserved_port() as port:
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        Path(folder, "password").chmod(0o644)

        def run(program, *arguments):
            subprocess.run([programs / program, "-D", "data", *arguments], cwd=folder, user=user, check=True)

        run("initdb", "-U", "ledger", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "-N")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -F -c unix_socket_directories=", "-w", "start")
        try:
            url = f"postgresql://ledger:{PASSWORD}@127.0.0.1:{port}/postgres"
            with psycopg.connect(url) as database:
                database.execute(LEDGER)
                database.execute("""
                    CREATE EXTENSION citext;
                    CREATE SEQUENCE tickets;
                    CREATE FUNCTION peek(integer) RETURNS integer IMMUTABLE AS 'SELECT pay FROM salaries' LANGUAGE sql;
                    CREATE SCHEMA reports;
                    CREATE VIEW reports.salaries AS SELECT person FROM public.salaries""")
            yield url
        finally:
            run("pg_ctl", "-m", "immediate", "-w", "stop")


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "the ledger?.db")) as database:
        database.executescript(LEDGER)
    return path


@pytest.fixture(params=["sqlite", "postgres"])
def changes(request):
    return request.getfixturevalue(request.param)
