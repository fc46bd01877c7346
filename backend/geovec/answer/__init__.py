"""The steps of an answer: read the question, find what it needs, measure it, and ask the model."""

from geovec.answer.measured_answer import measure
from geovec.answer.model_answer import model_scene, with_model
from geovec.answer.picture_answer import from_picture, picture_scene, without_model
from geovec.answer.project import Project
from geovec.answer.questions import load_query, read, save_query
from geovec.answer.reply import Answer
from geovec.geometry.layer import Layer, Whole
from geovec.io.map_image import MapImage, View
from geovec.io.wordings import load_wordings, save_wordings
from geovec.query.checking import check
from geovec.query.evaluation.workspace import Workspace
from geovec.query.needs import Need, needs
from geovec.query.results.description import describe
from geovec.query.schema import MAX_QUESTION_LENGTH
from geovec.rules.wordings import Wordings

__all__ = [
    "MAX_QUESTION_LENGTH",
    "Answer",
    "Layer",
    "MapImage",
    "Need",
    "Project",
    "View",
    "Whole",
    "Wordings",
    "Workspace",
    "check",
    "describe",
    "from_picture",
    "load_query",
    "load_wordings",
    "measure",
    "model_scene",
    "needs",
    "picture_scene",
    "read",
    "save_query",
    "save_wordings",
    "with_model",
    "without_model",
]
