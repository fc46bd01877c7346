"""The language of the files in `wordings/`, which pair ways of asking with the programs that they mean.

    @rule 2 => program      opens a block of a rule, with its weight and the program that its lines mean
    wording                 one line of the block
    wording => program      a line with a program of its own

In a wording, `(a|b)` is a choice, `[a|b]` a choice that may be left out, and `<tag:words>` tags words. `{rule}`
stands for a rule, `{rule.2}` for a second use that the program tells apart, and `{NAME}` for something from the
catalogue. A word that ends in `~` takes the form that its rule was asked for in: `{act:s}`, `{act:ing}`. With no
program given, a line means the programs of its parts in order.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import NamedTuple

from geovec.query.reader.network.grammar import TAGS

WORDINGS = Path(__file__).parent / "wordings"
OPEN_TAG = rf"<(?:{'|'.join(TAGS)}):"
TOKEN = re.compile(rf"\\.|{OPEN_TAG}|\{{[^}}]+\}}|[()\[\]|>]|[^\\<{{()\[\]|>]+|<")
HEADER = re.compile(r"@(\w+)(?: ([\d.]+))?")
VERB = re.compile(r"(\w+)~")
DOUBLED = ("abut", "run", "sit", "cut", "clip", "top", "span", "fit", "wrap", "permit")


@dataclass(eq=False)
class Segment:
    """A stretch of a generated question. A program points at those that the catalogue filled."""

    text: str
    tag: str = "used"
    filled: bool = False


class Choice(NamedTuple):
    options: list[list["Node"]]
    optional: bool = False
    tag: str | None = None


class Reference(NamedTuple):
    key: str
    rule: str
    form: str


Node = str | Choice | Reference
Program = list[str | Segment]


class Line(NamedTuple):
    wording: list[Node]
    program: list[str] | None


def parse_choice(tokens: Iterator[str], closer: str | None) -> list[list[Node]]:
    options: list[list[Node]] = [[]]
    for token in tokens:
        if token == closer:
            return options
        if token == "|":
            options.append([])
        elif token in ("(", "["):
            options[-1].append(Choice(parse_choice(tokens, ")" if token == "(" else "]"), optional=token == "["))
        elif re.fullmatch(OPEN_TAG, token):
            options[-1].append(Choice(parse_choice(tokens, ">"), tag=token[1:-1]))
        elif token[0] == "{":
            key, _, form = token[1:-1].partition(":")
            options[-1].append(Reference(f"{{{key}}}", key.partition(".")[0], form))
        elif token in (")", "]"):
            raise ValueError(f"a stray {token}")
        else:
            options[-1].append(token.removeprefix("\\"))
    if closer:
        raise ValueError(f"a missing {closer}")
    return options


def inflect(verb: str, form: str) -> str:
    if form == "s":
        return verb + ("es" if verb.endswith(("ch", "sh", "ss")) else "s")
    if form == "ing":
        return "lying" if verb == "lie" else (verb + verb[-1] if verb in DOUBLED else verb.removesuffix("e")) + "ing"
    return verb


class Templates:
    def __init__(self, folder: Path = WORDINGS) -> None:
        self.lines: dict[str, list[Line]] = defaultdict(list)
        weights: dict[str, list[float]] = defaultdict(list)
        words: Counter[str] = Counter()
        for path in sorted(folder.glob("*.txt")):
            text = re.sub(r"(?m)^#.*$", "", path.read_text(encoding="utf-8"))
            for block in re.split(r"(?m)^(?=@)", text)[1:]:
                header, *rows = filter(None, block.splitlines())
                opening, _, shared = header.partition(" => ")
                rule, weight = HEADER.findall(opening)[0]
                for row in rows:
                    wording, _, program = row.partition(" => ")
                    try:
                        (nodes,) = parse_choice(iter(TOKEN.findall(wording)), None)
                    except ValueError as error:
                        raise ValueError(f"{path.name} has {error} in: {row}") from error
                    self.lines[rule].append(Line(nodes, (program or shared).split() or None))
                    weights[rule].append(float(weight or 1) / len(rows))
                    words.update(re.findall(r"[a-z]+", re.sub(rf"\{{.*?\}}|{OPEN_TAG}", " ", wording.lower())))
                    words.update(inflect(verb, form) for verb in VERB.findall(wording) for form in ("s", "ing"))
        self.lexicon = [word for word, _ in words.most_common()]
        self._cumulative = {rule: list(accumulate(each)) for rule, each in weights.items()}

    def expand(self, rule: str, random: Random, fill: Callable[[str], str]) -> tuple[list[Segment], Program]:
        """One wording of a rule, and its program. `fill` supplies each `{NAME}`."""
        segments: list[Segment] = []

        def write(nodes: list[Node], tag: str, form: str, parts: list[tuple[str, Program]]) -> None:
            for node in nodes:
                if isinstance(node, str):
                    text = VERB.sub(lambda verb: inflect(verb[1], form), node) if "~" in node else node
                    if segments and segments[-1].tag == tag and not segments[-1].filled:
                        segments[-1].text += text
                    else:
                        segments.append(Segment(text, tag))
                elif isinstance(node, Reference):
                    program = apply(node.rule, tag, node.form or form)
                    if tag != "aside":
                        parts.append((node.key, program))
                elif not node.optional or random.random() < 0.5:
                    write(random.choice(node.options), node.tag or tag, form, parts)

        def apply(name: str, tag: str, form: str) -> Program:
            if name not in self.lines:
                segments.append(Segment(fill(name), tag, filled=True))
                return [] if name.endswith(("UNIT", "JUNK")) else [segments[-1]]
            (line,) = random.choices(self.lines[name], cum_weights=self._cumulative[name])
            parts: list[tuple[str, Program]] = []
            write(line.wording, tag, form, parts)
            if line.program is None:
                return [step for _, program in parts for step in program]
            steps: Program = []
            for item in line.program:
                steps += (
                    [step for key, program in parts if key == item for step in program] if item[0] == "{" else [item]
                )
            return steps

        return segments, apply(rule, "used", "")
