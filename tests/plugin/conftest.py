"""The plugin in real QGIS, against a real backend that it starts itself from GEOVEC_PYTHON."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from plugin.backend.client import Client
from plugin.backend.connection import BackendSettings, Connection
from plugin.backend.installation import Installation
from plugin.backend.processes import child_environment
from plugin.common.flow import Flow
from plugin.dock.dock import Dock
from plugin.project.features import FeatureRef
from plugin.project.sample import add_sample
from qgis.core import QgsFeature, QgsGeometry, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFileDialog, QToolButton

ROOT = Path(__file__).parents[2]
PATIENCE = 180_000
EAST, NORTH = 500_000, 5_000_000  # On the central meridian of EPSG:32632.
TOKEN = "a-token-for-the-tests"


@pytest.fixture(scope="session", autouse=True)
def stand_in_trainer(tmp_path_factory):
    """The folder of the package that every backend takes for geovec_train."""
    folder = tmp_path_factory.mktemp("trainer") / "geovec_train"
    folder.mkdir()
    (folder / "__init__.py").touch()
    shutil.copy(Path(__file__).with_name("stand_in_trainer.py"), folder / "__main__.py")
    python = folder.with_name("python")
    python.write_text(f'#!/bin/sh\nPYTHONPATH="{folder.parent}" exec "{os.environ["GEOVEC_PYTHON"]}" "$@"\n')
    python.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GEOVEC_PYTHON", str(python))
        yield folder


@pytest.fixture
def hold(stand_in_trainer):
    """Trainings wait until this file is gone."""
    (stand_in_trainer / "hold").touch()
    yield stand_in_trainer / "hold"
    (stand_in_trainer / "hold").unlink(missing_ok=True)


@pytest.fixture(scope="session")
def connection(tmp_path_factory):
    connection = Connection(Installation(tmp_path_factory.mktemp("backend")))
    yield connection
    connection.local.stop()


@pytest.fixture(autouse=True)
def _without_backbone(tmp_path):
    """Only the tests of the shipped checkpoint pay for loading the vision-language model."""
    BackendSettings(backbone_folder=str(tmp_path)).save()


@pytest.fixture
def project():
    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.fixture
def canvas(qtbot):
    canvas = QgsMapCanvas()
    canvas.resize(600, 400)
    canvas.show()
    yield canvas
    canvas.hide()


@pytest.fixture
def open_dock(qtbot, project, canvas):
    opened = []

    def open_dock(connection):
        opened.append(Dock(project, canvas, connection))
        opened[-1].resize(350, 800)
        opened[-1].show()
        return opened[-1]

    yield open_dock
    for dock in opened:
        dock.shut_down()
        dock.deleteLater()
    qtbot.wait(1)


@pytest.fixture
def dock(open_dock, connection):
    return open_dock(connection)


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)


@pytest.fixture
def finish(until):
    """Runs a coroutine to its end and gives its result."""

    def finish(coroutine):
        flow = Flow(coroutine)
        until(lambda: not flow.running)
        return flow.outcome.result()

    return finish


@pytest.fixture
def ask(qtbot, until):
    """Types a question, or runs a typed query, and gives the newest answer once all is shown; None after an error."""

    def ask(dock, question):
        if isinstance(question, str):
            dock.question.input.clear()
            qtbot.keyClicks(dock.question.input, question)
            qtbot.keyClick(dock.question.input, Qt.Key.Key_Return)
        elif question is not None:
            dock.session.ask("A saved question", question)
        until(lambda: not dock.session.busy)
        if dock.question.error.isVisible():
            return None
        until(lambda: dock.session.latest.table or dock.question.error.isVisible())
        return dock.session.latest.answer

    return ask


@pytest.fixture
def select(until):
    def select(dock, layer, *ids):
        refs = [FeatureRef(layer.id(), feature) for feature in ids]
        dock.session.subject.selection.replace(refs)
        until(lambda: list(dock.session.subject.names) == refs)

    return select


@pytest.fixture
def press():
    return lambda widget, title: next(
        one for one in widget.findChildren(QToolButton) if one.accessibleName() == title
    ).click()


@pytest.fixture
def choose():
    def choose(button, title):
        button.menu().aboutToShow.emit()
        actions = button.menu().actions()
        actions += [inner for action in actions if action.menu() for inner in action.menu().actions()]
        next(action for action in actions if action.text() == title).trigger()

    return choose


@pytest.fixture
def save_to(tmp_path, monkeypatch):
    """Answers the file dialogs with a name, and gives its path."""

    def save_to(name):
        for dialog in ("getSaveFileName", "getOpenFileName"):
            monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(tmp_path / name), ""))
        return tmp_path / name

    return save_to


@pytest.fixture
def sent(monkeypatch):
    """The method, path and body of every request, as text."""
    requests, call = [], Client.call

    def spy(self, method, path, body=None):
        requests.append((method, path, body.decode("latin-1") if isinstance(body, bytes) else json.dumps(body)))
        return call(self, method, path, body)

    monkeypatch.setattr(Client, "call", spy)
    return requests


@pytest.fixture
def closed_port():
    """A port that we hold, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def sample(project, canvas):
    layers = add_sample(project, canvas, ROOT / "backend/geovec/sample/alewife.gpkg")
    canvas.setDestinationCrs(project.crs())
    return layers


@pytest.fixture
def box():
    def box(x, y, width=20, height=20):
        x, y = EAST + x, NORTH + y
        return f"POLYGON(({x} {y},{x + width} {y},{x + width} {y + height},{x} {y + height},{x} {y}))"

    return box


@pytest.fixture
def add_layer(project):
    def add_layer(name, rows, kind="Polygon", fields=(), crs="EPSG:32632"):
        """Each row is a WKT and then its attributes. Feature ids count from 1."""
        layer = QgsVectorLayer("&".join([f"{kind}?crs={crs}", *(f"field={field}" for field in fields)]), name, "memory")
        for wkt, *attributes in rows:
            feature = QgsFeature(layer.fields())
            feature.setGeometry(QgsGeometry.fromWkt(wkt))
            feature.setAttributes(attributes)
            assert layer.dataProvider().addFeature(feature)
        return project.addMapLayer(layer)

    return add_layer


@pytest.fixture
def street(add_layer, box, canvas):
    """Five lots in a row, 20 m deep. The first three adjoin; then come gaps of 30 m and 400 m."""
    rows = [
        (box(0, 0), "P-1", "house", "Quillfeather"),
        (box(20, 0, 30), "P-2", "house", "Marrowby"),
        (box(50, 0, 10), "P-3", "shop", "=Thistlewood()"),
        (box(90, 0, 40), "P-4", "house", "<b>Ünderhay</b>"),
        (box(530, 0, 50), "P-5", "shop", "Oxenbridge"),
    ]
    layer = add_layer("parcels", rows, fields=["lot_id:string", "use:string", "owner:string"])
    canvas.setDestinationCrs(layer.crs())
    canvas.setExtent(layer.extent())
    return layer


class Queries:
    """Typed queries, which do not depend on the question reader's weights."""

    @staticmethod
    def letters(letters=""):
        return {"source": "selection", "letters": list(letters)}

    @staticmethod
    def where(*conditions):
        return {"subject": {"where": list(conditions)}}

    @staticmethod
    def near(to, metres):
        measure = {"kind": "distance", "to": to}
        return {"kind": "compare", "measure": measure, "op": "<=", "value": {"value": metres, "unit": "m"}}

    @staticmethod
    def field_is(field, value):
        return {"kind": "field_is", "field": field, "values": [value]}

    def within(self, metres):
        return self.where(self.near(self.letters("A"), metres))

    def area(self, letters="A"):
        measures = [{"kind": "shape", "name": "area"}]
        return {"subject": self.letters(letters), "output": {"kind": "values", "measures": measures}}

    def largest(self):
        rank = {"by": {"kind": "shape", "name": "area"}, "order": "descending", "limit": 1}
        return {"subject": {**self.letters(), "rank": rank}}


@pytest.fixture
def queries():
    return Queries()


@pytest.fixture(scope="module")
def start_server(tmp_path_factory):
    """Starts `geovec serve` as an administrator would, and gives its URL."""
    servers = []

    def start_server(*options):
        command = [os.environ["GEOVEC_PYTHON"], "-m", "geovec", "serve", "--managed", "--port", "0", *options]
        environment = {**child_environment(), "GEOVEC_TOKEN": TOKEN, "GEOVEC_BACKBONE": str(ROOT / "docs")}
        environment["GEOVEC_STORAGE"] = str(tmp_path_factory.mktemp("storage"))
        servers.append(subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        return servers[-1].stdout.readline().decode().strip(), TOKEN

    yield start_server
    for server in servers:
        server.communicate()
