"""Example questions that fit the project's own layers and the present selection."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import Qgis, QgsVectorLayer

MAX_LAYERS = 3


def example_questions(
    selected: int, has_point: bool, has_markers: bool, context: Sequence[QgsVectorLayer]
) -> list[str]:
    """They are not translated, as questions are read in English."""
    candidates = [
        (selected >= 3, "Which is closer to C, A or B?"),
        (selected >= 2, "Which way is B from A?"),
        (selected >= 2, "Which of these is the largest?"),
        (selected >= 1 and has_point, "Is the point inside A?"),
        (has_point, "Which parcel is at the point?"),
        (selected >= 1, "Which parcels are within 100 m of A?"),
        (selected >= 1, "Which parcels border A?"),
        (True, "Which are the five largest parcels?"),
        (has_markers, "Which parcel is under the marker?"),
    ]
    questions = [question for fits, question in candidates if fits]
    zones = [layer for layer in context if layer.geometryType() == Qgis.GeometryType.Polygon]
    places = [layer for layer in context if layer not in zones]
    for layer in places[:MAX_LAYERS]:
        name = layer.name().replace("_", " ").lower()
        questions.append(f"How far is A from {name}?" if selected else f"Which parcels are within 100 m of {name}?")
    for layer in zones[:MAX_LAYERS]:
        name = layer.name().replace("_", " ").lower()
        questions.append(f"Does A overlap {name}?" if selected else f"Which parcels over 1 ha overlap {name}?")
    return questions
