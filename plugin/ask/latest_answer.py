"""The newest answer, and what the history and the map take of it."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import QgsGeometry

from ..backend.client import Client
from ..backend.replies import Answer, Overlays
from ..canvas.evidence import evidence_shape
from ..common.messages import tr
from ..export.render import Picture
from ..project.state import KEPT, HistoryEntry
from ..results.table import Table
from .question_run import QuestionRun

MAX_HIGHLIGHTED = 1000


@dataclass
class LatestAnswer:
    """Holds what is too large or too perishable for the history.

    `grids` are the model's overlays, once it has given them, and `overlay` names the one that is on the map.
    """

    record: HistoryEntry
    run: QuestionRun
    client: Client
    answer: Answer
    picture: Picture | None = None
    table: Table | None = None
    grids: Overlays | None = None
    overlay: str = ""

    def drawing(self, table: Table) -> tuple[list[QgsGeometry], list[QgsGeometry]]:
        """The answer's features and its evidence."""
        refs = map(self.run.project_layers.feature, self.answer.features[:MAX_HIGHLIGHTED])
        features = [table.geometries[ref] for ref in refs if ref in table.geometries]
        return features, list(map(evidence_shape, self.answer.evidence[:MAX_HIGHLIGHTED]))


def summary(answer: Answer) -> Answer:
    """What the history keeps of an answer: its words, and none of its rows."""
    notes = list(answer.notes)
    if len(answer.features) > MAX_HIGHLIGHTED:
        note = tr("The map marks the first {count:,}: press Select or Add as layer to see them all.")
        notes.append(note.format(count=MAX_HIGHLIGHTED))
    return Answer(**{**{key: getattr(answer, key) for key in KEPT}, "notes": notes})
