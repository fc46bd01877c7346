"""Lists as people type them. Their numbers and bullets become semicolons, so that "2." is never an amount."""

import re

BULLET = r"(?:[-*•·▪>]|\[[ x]?\])"
LINE_MARKER = re.compile(rf"\s*(?:{BULLET}|\(?(?:\d\d?|[a-hA-H]|[ivx]{{1,4}})(?:[.)]| ?[-:](?= \D)))\s+")
SEQUENCES = (
    ["1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12"],
    list("abcdefghij"),
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii"],
)
INLINE_FORMS = ("({})", "{})", "{}.")
WRAPPED_LINE = 60  # A mail program breaks lines of about this length in mid-sentence.
DOUBLED_STOP = re.compile(r"(?:(?<=[.?!:;])|^)\s*;")


def flatten(text: str) -> str:
    """One line, with a stop between the items and lines."""
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) > 1:
        text = ""
        for before, line in zip(["", *lines], lines, strict=False):
            marker = LINE_MARKER.match(line)
            text += (" " if len(before) >= WRAPPED_LINE and not marker else "; ") + line[
                marker.end() if marker else 0 :
            ]
    for marks in SEQUENCES:
        for form in INLINE_FORMS:
            if form.format(marks[1]) in text:
                text = _without_inline(text, [re.escape(form.format(mark)) for mark in marks])
    return DOUBLED_STOP.sub("", text.replace(" • ", "; ").replace(",;", ";"))


def _without_inline(text: str, marks: list[str]) -> str:
    """The marks count only in order from the first, and two at the least."""
    pieces, rest = [], text
    for mark in marks:
        if not (found := re.search(rf"(?:^|\s){mark}\s", rest)):
            break
        pieces.append(rest[: found.start()])
        rest = rest[found.end() :]
    return "; ".join([*pieces, rest]) if len(pieces) > 1 else text
