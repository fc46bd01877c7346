"""Put a case into words, from the forms in `wordings.toml`."""

import re
import tomllib
from pathlib import Path

from numpy.random import Generator

from geovec.model.backbone.prompt import LETTERS
from geovec.model.encoder.marker_detector import ANY_MARKER, COLOURED_MARKERS, COLOURS, LOOKS
from geovec_train.data.dataset import Split
from geovec_train.data.tasks import CHOOSING, Case

FORMS = tomllib.loads(Path(__file__).with_name("wordings.toml").read_text(encoding="utf-8"))
NOUNS = ("parcel", "parcel", "lot", "plot", "block", "site", "polygon", "property")
LONGEST_LIST = 6
INNERMOST_CHOICE = re.compile(r"\{([^{}]*)\}")
SLOT = re.compile(r"<(\w+)>")


def word_case(case: Case, selected: int, forms: Split, rng: Generator, in_order: bool = False) -> str:
    """`in_order` names the candidates, and in the case's own order."""
    noun = NOUNS[rng.integers(len(NOUNS))]
    titled, lower_case = rng.random() < 0.35, rng.random() < 0.1

    def name(parcel: int) -> str:
        return f"{noun} {LETTERS[parcel]}" if titled else LETTERS[parcel]

    def listed(word: str) -> str:
        order = sorted(case.candidates) if rng.random() < 0.4 and not in_order else case.candidates
        *first, last = (name(parcel) for parcel in order) if rng.random() < 0.7 else (LETTERS[p] for p in order)
        return f"{', '.join(first)}{',' if len(first) > 1 and rng.random() < 0.3 else ''} {word} {last}"

    slots = {"noun": noun, "nouns": noun.replace("property", "propertie") + "s"}
    slots |= {str(number): name(parcel) for number, parcel in enumerate(case.roles, 1)}
    if case.candidates:
        slots |= {"choices": listed("or"), "group": listed("and")}
    if case.look not in (ANY_MARKER, LOOKS):
        colour = COLOURS[(case.look - COLOURED_MARKERS) % len(COLOURS)]
        slots["colour"] = _expand(FORMS["phrases"].get(colour, colour), rng)
    if selected == 1 and rng.random() < 0.7:
        slots["1"] = _expand("{this <noun>|the selected <noun>|it|my <noun>|this one|the <noun>}", rng)
    everything = len(case.candidates) + len(case.roles) == selected and not in_order
    text = _fitting_form(case, everything, forms, rng)
    while SLOT.search(text):
        text = SLOT.sub(lambda slot: slots[slot[1]], text)

    if rng.random() < 0.8:
        text += "?" if rng.random() < 0.9 else "."
    # Many of these hold "I" or "a", which are also parcels' letters.
    if rng.random() < 0.22:
        text = _expand("<before>" if forms == "train" else "<held_out_before>", rng) + text
    if rng.random() < 0.12 and text[-1] in "?.":
        text += _expand("<after>" if forms == "train" else "<held_out_after>", rng)
    return text.lower() if lower_case else text[0].upper() + text[1:] if rng.random() < 0.85 else text


def _fitting_form(case: Case, everything: bool, forms: Split, rng: Generator) -> str:
    """A form that names the candidates where they are only some of the selection, and seldom where they are many."""
    choices = FORMS[case.kind][forms]
    while True:
        form = _expand(choices[rng.integers(len(choices))], rng)
        names_them = "<choices>" in form or "<group>" in form
        worth_naming = len(case.candidates) <= LONGEST_LIST or rng.random() < 0.05
        if case.family not in CHOOSING or (worth_naming if names_them else everything):
            return form


def _expand(form: str, rng: Generator) -> str:
    def choose(choice: re.Match[str]) -> str:
        options = choice[1].split("|")
        return options[rng.integers(len(options))]

    previous = None
    while form != previous:
        previous = form
        form = INNERMOST_CHOICE.sub(choose, SLOT.sub(lambda slot: FORMS["phrases"].get(slot[1], slot[0]), form))
    return form
