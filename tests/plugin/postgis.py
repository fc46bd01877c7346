"""A real PostGIS layer. `make test-postgis` runs this, with PostgreSQL's programs in POSTGIS_PREFIX."""

import os
import socket
import subprocess
from pathlib import Path

import pytest
from qgis.core import QgsVectorLayer

PROGRAMS = Path(os.environ["POSTGIS_PREFIX"]) / "bin"


@pytest.fixture
def database(tmp_path, project):
    """Gives the connection string, and a function that runs SQL as another program would."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # PostgreSQL does not run as root, so root runs it as an ordinary user of a namespace.
    user = ["unshare", "--map-user=1000"] if os.geteuid() == 0 else []
    data = ["--pgdata", tmp_path / "data"]
    subprocess.run([*user, PROGRAMS / "initdb", *data, "--username=geovec", "--auth=trust", "--no-sync"], check=True)
    options = f"-p {port} -h 127.0.0.1 -k ''"
    subprocess.run([*user, PROGRAMS / "pg_ctl", *data, "-o", options, "-l", tmp_path / "log", "start"], check=True)
    address = f"host=127.0.0.1 port={port} user=geovec dbname=postgres"
    yield address, lambda sql: subprocess.run([PROGRAMS / "psql", address, "--command", sql], check=True)
    project.clear()
    subprocess.run([*user, PROGRAMS / "pg_ctl", *data, "--mode=fast", "stop"], check=True)


def test_answers_follow_the_database(database, project, dock, select, ask, queries):
    address, run = database
    run(
        "CREATE EXTENSION postgis;"
        "CREATE TABLE lots (id integer PRIMARY KEY, use text, geom geometry(Polygon, 32632));"
        "INSERT INTO lots SELECT n, 'house', ST_MakeEnvelope(5e5 + 30 * n, 5e6, 5e5 + 30 * n + 20, 5e6 + 20, 32632)"
        " FROM generate_series(1, 500) AS n"
    )
    layer = project.addMapLayer(QgsVectorLayer(f"{address} key=id table=lots (geom)", "lots", "postgres"))
    select(dock, layer, 100)
    assert sorted(ask(dock, queries.within(15)).features) == [99, 101]

    shops = queries.where(queries.field_is("use", "shop"))
    for lot in (7, 8):
        run(f"UPDATE lots SET use = CASE WHEN id = {lot} THEN 'shop' ELSE 'house' END")
        assert ask(dock, shops).features == [lot]
