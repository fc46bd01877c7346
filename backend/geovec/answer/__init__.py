"""The steps of an answer: read the question, find what it needs, measure it, and ask the model."""

from geovec.answer.exporting import export
from geovec.answer.measuring import measure
from geovec.answer.modelling import measured_only, model_scene, with_model
from geovec.answer.project import Project
from geovec.answer.questions import MAX_QUESTION_LENGTH, load_query, read, save_query
from geovec.answer.reply import Answer
from geovec.geometry.layer import Layer, Whole
from geovec.query.checking import check
from geovec.query.needs import Need, needs
from geovec.query.wording.reading import describe
from geovec.query.workspace import Workspace

__all__ = [
    "MAX_QUESTION_LENGTH",
    "Answer",
    "Layer",
    "Need",
    "Project",
    "Whole",
    "Workspace",
    "check",
    "describe",
    "export",
    "load_query",
    "measure",
    "measured_only",
    "model_scene",
    "needs",
    "read",
    "save_query",
    "with_model",
]
