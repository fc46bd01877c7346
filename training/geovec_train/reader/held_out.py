"""Wordings that must stay out of training, so that they can measure the reader."""

from collections.abc import Iterable
from pathlib import Path

from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.mention import Mention, placeholder_form
from geovec.query.reader.mentions.words import Speller, tidy
from geovec_train.reader.cases import read_cases


class HeldOut:
    """The wordings of the given files, compared with their names and numbers left out."""

    def __init__(self, files: Iterable[Path], speller: Speller) -> None:
        questions = [(case.question, catalogue) for path in files for case, catalogue in read_cases(path)]
        self.forms = {placeholder_form(Finder(about, speller).find(tidy(question))) for question, about in questions}

    def holds(self, mentions: list[Mention]) -> bool:
        return placeholder_form(mentions) in self.forms
