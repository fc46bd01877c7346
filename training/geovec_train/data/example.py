"""One labelled scene, and its line in a dataset's file."""

import json
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from geovec.geometry.frame import LocalFrame
from geovec.geometry.scene import Scene, Window
from geovec_train.data.labels import Labels


@dataclass(frozen=True)
class Example:
    region: str
    scene: Scene
    backdrop: Sequence[BaseGeometry]  # what the picture shows besides the scene's own parcels
    points: np.ndarray  # [points, 2]
    labels: Labels
    looks: np.ndarray | None = None  # the truth about its picture, once one is drawn with markers and colours

    @classmethod
    def from_line(cls, region: str, text: bytes) -> "Example":
        line = json.loads(text)
        parcels = tuple(shapely.from_wkb(line["parcels"]))
        scene = Scene(LocalFrame(*line["frame"]), parcels, line["selected"], Window(*line["window"]))
        labels = Labels(**{name: np.array(values) for name, values in line["labels"].items()})
        return cls(region, scene, shapely.from_wkb(line["backdrop"]), np.array(line["points"]), labels)

    def to_line(self) -> str:
        scene = self.scene
        # The backdrop is only ever drawn, so half a pixel of detail is enough.
        backdrop = shapely.simplify(self.backdrop, scene.window.side / 1000)
        return json.dumps(
            {
                "frame": [scene.frame.lon, scene.frame.lat],
                "window": astuple(scene.window),
                "selected": scene.selected,
                "parcels": shapely.to_wkb(scene.parcels, hex=True).tolist(),
                "backdrop": shapely.to_wkb(backdrop, hex=True).tolist(),
                "points": self.points.tolist(),
                "labels": {name: values.tolist() for name, values in asdict(self.labels).items()},
            }
        )
