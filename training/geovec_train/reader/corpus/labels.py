"""Reads one labelled line into its plain text, its marked stretches and its program."""

import re
from dataclasses import dataclass, field

from geovec.query.catalogue import Catalogue
from geovec.query.reader.mentions.mention import Kind
from geovec.query.reader.mentions.names import Fit, Referent
from geovec.query.reader.network.grammar import CAUSES, MAX_STEPS, SLOTS, START, advance

PART = re.compile(r"\(\((?P<talk>.*?)\)\)(?!\))|\[(?P<phrase>[^\[\]]*)\]")
NAME = re.compile(r"\{([^{}]*)\}")


class LabelError(ValueError):
    """A line that breaks the notation or the grammar."""


@dataclass(eq=False)
class Name:
    """Words that a program points at. An amount has no kind here: the finder knows its unit."""

    words: str
    kind: Kind | None
    referent: Referent | None = None
    start: int = 0  # In its part's text.


Label = list[str | Name]


@dataclass(eq=False)
class Part:
    """A stretch of a question: talk, a condition with its `program`, a reason to decline, or the words between."""

    text: str
    tag: str = "used"
    names: list[Name] = field(default_factory=list)
    program: Label | None = None


@dataclass
class Labelled:
    """In `program`, a part stands for its own steps."""

    parts: list[Part]
    program: list[str | Name | Part]
    follows: bool = False

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def steps(self) -> Label:
        return [step for one in self.program for step in ((one.program or []) if isinstance(one, Part) else [one])]


def read_line(line: str, catalogue: Catalogue) -> Labelled:
    wording, arrow, program = line.removeprefix("+ ").replace("\\n", "\n").rpartition(" => ")
    if not arrow:
        raise LabelError('there is no " => " before the program')
    parts, at = [], 0
    for found in PART.finditer(wording):
        parts.append(_plain(wording[at : found.start()], catalogue))
        parts.append(Part(found["talk"], "aside") if found["talk"] else _phrase(found["phrase"] or "", catalogue))
        at = found.end()
    parts = [part for part in (*parts, _plain(wording[at:], catalogue)) if part.text]
    labelled = Labelled(parts, _whole_program(program.split(), parts), line.startswith("+ "))
    if stray := re.search(r"[\[\]{}|]|\(\(", labelled.text):
        raise LabelError(f"a stray {stray[0]}: brackets do not nest, and talk holds no marks")
    _check(labelled)
    return labelled


def _plain(marked: str, catalogue: Catalogue) -> Part:
    part = Part("")
    for at, piece in enumerate(NAME.split(marked)):
        if at % 2:
            part.names.append(read_name(piece, catalogue))
            part.names[-1].start, piece = len(part.text), part.names[-1].words
        part.text += piece
    return part


def _phrase(marked: str, catalogue: Catalogue) -> Part:
    wording, bar, program = marked.partition(" | ")
    part = _plain(wording, catalogue)
    if program.startswith("?"):
        part.tag, part.program = program[1:].strip(), ["unknown"]
        if part.tag not in CAUSES:
            raise LabelError(f"the causes are {', '.join(CAUSES)}")
    else:
        part.program = [_step(word, part.names) for word in (program if bar else "in 1").split()]
    return part


def _step(word: str, names: list[Name]) -> str | Name:
    if not word.isdigit():
        return word
    if not 1 <= int(word) <= len(names):
        raise LabelError(f"{word} points at nothing: there are {len(names)} names in reach")
    return names[int(word) - 1]


def _whole_program(words: list[str], parts: list[Part]) -> list[str | Name | Part]:
    names = [name for part in parts if part.program is None for name in part.names]
    phrases = {f"#{at}": part for at, part in enumerate((one for one in parts if one.program), start=1)}
    program: list[str | Name | Part] = []
    for word in words:
        if word == "*":
            program += [part for key, part in phrases.items() if key not in words]
        else:
            program.append(phrases.get(word) or _step(word, names))
    return program


def read_name(marked: str, catalogue: Catalogue) -> Name:
    words, colon, target = marked.partition(":")
    if not colon:
        return Name(words, Kind.LETTER if re.fullmatch(r"[A-Fa-f]", words) else None)
    if target == "photo":
        return Name(words, Kind.LOOK)
    if target == "@":
        return Name(
            words,
            Kind.PLACE,
            Referent(Fit.TERM, catalogue.parcels, named=((catalogue.layers[0].fields[0].name, (words,)),)),
        )
    if layer := next((one for one in catalogue.layers if one.name == target), None):
        return Name(words, Kind.NUMBER_FIELD if layer.kind == "raster" else Kind.LAYER, Referent(Fit.TERM, target))
    path, sign, held = re.fullmatch(r"([^=~]*)([=~]?)(.*)", target, re.DOTALL).groups()  # type: ignore[union-attr]
    layer_name, _, field_name = path.rpartition(".")
    layer_name = layer_name or catalogue.parcels
    if not (info := catalogue.field(layer_name, field_name)):
        raise LabelError(f"the catalogue has no {path}")
    if not sign:
        kind = Kind.TEXT_FIELD if info.kind == "text" else Kind.NUMBER_FIELD
        return Name(words, kind, Referent(Fit.TERM, layer_name, field_name))
    values = tuple(held.split(";")) if sign == "=" else (held or words,)
    if sign == "=" and (unlisted := [value for value in values if value not in info.values]):
        raise LabelError(f"{path} does not list {unlisted[0]}")
    referent = Referent(Fit.TERM if sign == "=" else Fit.TEST, layer_name, field_name, values)
    return Name(words, Kind.VALUE if layer_name == catalogue.parcels else Kind.PLACE, referent)


def _check(labelled: Labelled) -> None:
    steps, stack = labelled.steps, START
    for step in steps:
        shown = step if isinstance(step, str) else f"{{{step.words}}}"
        if not stack:
            raise LabelError(f"the program is already whole before {shown}")
        slot = SLOTS[stack[0]]
        if step not in slot.symbols if isinstance(step, str) else (step.kind or Kind.NUMBER) not in slot.kinds:
            raise LabelError(f"{shown} cannot fill the slot <{stack[0]}>")
        stack = advance(stack, step if isinstance(step, str) else 0)
    if stack or len(steps) > MAX_STEPS:
        raise LabelError(f"the program stops before its <{stack[0]}>" if stack else "the program is too long")
    declines = any(part.tag in CAUSES for part in labelled.parts)
    if "unknown" in steps and not declines:
        raise LabelError("a declined question marks its reason, as in [words | ?missing]")
    if declines and "unknown" not in steps:
        raise LabelError("the reason to decline has no place in the program: use *, #n or unknown")
    unused = [name for part in labelled.parts if part.tag == "used" for name in part.names if name not in steps]
    if unused and steps != ["unknown"]:
        raise LabelError(f"the program never uses {{{unused[0].words}}}")
