"""One question put to the model, and what else it can tell about its answer."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING

import shapely
from PIL.Image import Image
from pyproj import CRS

from geovec.answer.reply import Answer, Overlays
from geovec.errors import GeoVecError
from geovec.geometry.scene import Scene
from geovec.query.evaluation.workspace import FeatureId

if TYPE_CHECKING:
    from geovec.model.answerer import Answerer, Generated

logger = logging.getLogger(__name__)


def failure(error: Exception) -> str:
    """Why the model gave nothing, as the end of a sentence."""
    if isinstance(error, GeoVecError):
        return str(error)
    logger.debug("The model failed", exc_info=error)
    return f"the model failed ({type(error).__name__}: {str(error)[:200]})."


def _own_words(text: str) -> str:
    return f"In the model's own words, which nothing has checked: “{text}”"


@dataclass(frozen=True)
class ModelQuestion:
    """`point` is in the scene's metres. If overlays or an explanation fail, the answer stands, with a note."""

    answerer: "Answerer"
    scene: Scene
    image: Image
    question: str
    point: tuple[float, float] | None = None

    def answer(self) -> "Generated":
        return self.answerer.answer(self.scene, self.image, self.question, self.point)

    def description(self) -> str:
        return _own_words(self.answerer.describe(self.scene, self.image, self.question))

    def with_explanation(self, answer: Answer, generated: str) -> Answer:
        try:
            words = self.answerer.explain(self.scene, self.image, self.question, self.point, generated)
        except Exception as error:
            return answer.noting("no_explanation", f"No explanation: {failure(error)}")
        return answer.model_copy(update={"explanation": _own_words(words)})

    def with_overlays(self, answer: Answer, parcel: int, feature: FeatureId, parcel_crs: CRS) -> Answer:
        frame, window = self.scene.frame, self.scene.window
        try:
            grids = self.answerer.overlays(self.scene, self.image, self.question, self.point, parcel)
        except Exception as error:
            return answer.noting("no_overlays", f"No overlays: {failure(error)}")
        overlays = Overlays(
            feature=feature,
            crs=frame.definition,
            bounds=window.bounds,
            centre=frame.unproject(shapely.Point(window.centre), parcel_crs)[0].coords[0],
            association=grids.association.astype(float).round(2).tolist(),
            attribution=grids.attribution.astype(float).round(2).tolist(),
        )
        return answer.model_copy(update={"overlays": overlays})
