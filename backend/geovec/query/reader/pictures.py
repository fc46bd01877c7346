"""Questions about how the map looks: "which parcel is under the red marker?", "the blue one", "describe this".

The model answers these alone, and nothing can check it. So they are matched whole against the few forms that it is
trained on, and a question that only contains such a phrase is asked back.
"""

import re
from collections.abc import Iterator

from geovec.query.askback import AskBack, Choice
from geovec.query.catalogue import Catalogue
from geovec.query.checking import NO_SELECTION
from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.names import Fit, identifier_stems
from geovec.query.reader.mentions.words import name_words, split_words
from geovec.query.schema import Picture, Query

COLOUR = (
    "(?:red|orange|yellow|green|turquoise|teal|cyan|blue|purple|violet|pink|brown|beige|cream|grey|gray|black|white)"
)
# Users also call the query point by these.
POINTER = "(?:marker|dot|pin|cross|mark)"
MARKER = f"(?:{POINTER}|star|circle|square|triangle|symbol)"
PARCEL = "(?:one|(?:land )?parcel|lot|plot|site|property|polygon|tract|block|feature|shape|piece of land)"
DRAWN = "(?:shaded|drawn|filled|shown|rendered|displayed|tinted|highlighted|painted|colou?red)"
IMAGE = "(?:picture|image|render|screenshot)"
MAP = f"(?:the|this|my|that) (?:{IMAGE}|map|scene|view|screen)"

MARK = f"(?:the|a|an|that|this) (?:(?:small|little) )?(?:{COLOUR} )?{MARKER}(?: symbol| marker)?|{COLOUR} {MARKER}"
AMONG = "(?:of|among|out of) (?:these|those|them|the selection|the selected|the)(?: parcels| lots| plots| ones)?"
WHICH = f"(?:which|what)(?: {PARCEL}s?)?(?: {AMONG})?"
FIND = "(?:find|show|identify|name|locate|pick|give|point out|point to|i want|where is|what is)"
LIES = "(?:is|are|lies|sits|falls|stands)"
UNDER = "(?:(?:right|directly) )?(?:under|underneath|beneath|at)"
HOLDS = "(?:has|have|holds?|contains?|carries|bears?|(?:is |are )?(?:marked|indicated) (?:with|by))"
PAINTED = (
    f"(?:(?:is|are|appears|looks) )?(?:{DRAWN} )?(?:in |with )?{COLOUR}|(?:has|with) (?:the|a|an) {COLOUR} "
    "(?:fill|shading|colou?r)"
)
SAID_OF_A_PARCEL = (
    f"(?:(?:{LIES} )?(?:located )?{UNDER}|{HOLDS}|with|containing|holding) (?:{MARK})(?: on it| in it)?|{PAINTED}"
)
PARCEL_FORMS = (
    f"{WHICH} (?:{SAID_OF_A_PARCEL})",
    f"(?:{FIND} )?(?:the )?{PARCEL} (?:that |which )?(?:{SAID_OF_A_PARCEL})",
    f"(?:{FIND} |{WHICH} is )?(?:the )?{COLOUR}(?: {DRAWN})? {PARCEL}",
    f"(?:(?:in|on|over|inside) )?(?:which|what) {PARCEL}(?: {AMONG})? (?:is|does) (?:{MARK})"
    "(?: (?:lie|sit|fall|stand|placed|located|drawn|mark|point to))?(?: (?:in|on|over|inside))?",
    f"(?:{MARK}) (?:{LIES} (?:in|on|over|inside)|marks) (?:which|what) {PARCEL}",
    f"where is (?:{MARK})",
)
DESCRIPTION_FORMS = (
    f"(?:describe|summari[sz]e)(?: {MAP}| this| this area| what you see| what is shown)",
    "what (?:do|can) you see",
    f"what is(?: shown| visible)? (?:in|on) {MAP}",
    f"what does {MAP} (?:show|look like)",
)
OPENING = f"(?:(?:please|now|so|ok|can you|could you|tell me|{AMONG}|(?:in|on|looking at) {MAP}) )*"
CLOSING = f"(?: (?:please|here|for me|to me|(?:in|on) {MAP}))*"

# Phrases that are about the picture, wherever in a question they stand.
PHRASES = (
    f"{COLOUR}(?: {DRAWN})? (?:{PARCEL}|{MARKER})s?",
    f"(?:{DRAWN}|is|are)(?: in)?(?: not| light| dark| pale)? {COLOUR}",
    "the (?:star|symbol|triangle)",
    "the (?:circle|cross|square)(?= in | inside | is |$)",
)


class Wording:
    """A question's words in lower case, without punctuation. Spelling is not mended, as the model reads it as typed."""

    def __init__(self, text: str, mentions: list[Mention]) -> None:
        self.mentions = mentions
        self.words = [word for word in split_words(text) if word.text not in ",.?!:;-\"'"]
        self.plain = re.sub(r"\b(show|give|find) me\b", r"\1", " ".join(word.text for word in self.words))

    def is_one_of(self, forms: tuple[str, ...]) -> bool:
        return bool(re.fullmatch(f"{OPENING}(?:{'|'.join(forms)}){CLOSING}", self.plain))

    def has(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})\b", self.plain))

    def names(self, pattern: str, cued: bool = False) -> Iterator[Mention]:
        """The mentions that hold such a word and could name a layer, a field or a value; with `cued`, given a cue."""
        for mention in self.mentions:
            is_name = any(cued or referent.fit != Fit.CUED for referent in mention.referents)
            if is_name and re.search(rf"\b{pattern}s?\b", mention.text, re.IGNORECASE):
                yield mention


def with_pictures(
    reading: Query | AskBack, question: str, wording: Wording, catalogue: Catalogue, follows_up: bool
) -> Query | AskBack:
    """`reading` is what the network made of the question. It stands unless the question is about the picture."""
    if wording.is_one_of(DESCRIPTION_FORMS):
        return Query(output=Picture(asks="description", question=question))
    if wording.is_one_of(PARCEL_FORMS):
        picture = Query(output=Picture(question=question))
        if name := _rival_name(wording):
            return _either(name, picture, reading)
        means_the_point = catalogue.has_point and wording.has(POINTER) and not wording.has(f"{COLOUR}|{IMAGE}")
        return reading if means_the_point else _other_candidates(wording, catalogue, follows_up) or picture
    if phrase := _picture_phrase(wording):
        return AskBack(
            status="unsupported",
            text=f'"{phrase}" is about how the map looks, and the model answers only plain questions on that, such as '
            '"Which parcel is blue?". Ask one first and go on with "it", or select the parcel.',
            choices=_measured(reading, list(wording.names(f"(?:{COLOUR}|{MARKER})"))),
        )
    return reading


def going_on_from(previous: Query | None) -> Query | None:
    """What a follow-up can use of the last query: of a picture question, only the parcel that was picked."""
    if previous and isinstance(previous.output, Picture):
        return Query(subject=previous.subject) if previous.subject.pick else None
    return previous


def _other_candidates(wording: Wording, catalogue: Catalogue, follows_up: bool) -> AskBack | None:
    """The model chooses among the selection or among all in view, and never among the last answer's parcels."""
    if not catalogue.selection and wording.has("selected|selection"):
        return AskBack(code="no_selection", text=NO_SELECTION)
    if follows_up and wording.has("those|them" if catalogue.selection else "those|them|these"):
        return AskBack(text='The model does not choose among the last answer\'s parcels; select them, and say "these".')
    return None


def _rival_name(wording: Wording) -> Mention | None:
    """A name in the data that the question could mean instead. A "red marker" is no Red Line, nor is "shaded red"."""
    if wording.has(IMAGE):
        return None
    if wording.has(MARKER):
        # "Has a pin" may ask whether the field PIN is filled in, though "has the pin" does not.
        return next(wording.names(MARKER, cued=wording.has(f"an? {MARKER}")), None)
    return None if wording.has("shaded|drawn|filled|rendered|tinted") else next(wording.names(COLOUR), None)


def _either(name: Mention, picture: Query, reading: Query | AskBack) -> AskBack:
    return AskBack(
        text=f'"{name.text}" could be how the map looks, or a name in the layer {name.referents[0].layer}. '
        'Add "in the picture", or name the layer or field.',
        choices=(Choice(label="Let the model read the picture", query=picture), *_measured(reading, [name])),
    )


def _measured(reading: Query | AskBack, names: list[Mention]) -> tuple[Choice, ...]:
    if isinstance(reading, Query) and names and all(name.kind != Kind.WORD for name in names):
        return (Choice(label="Take it as a name in the data", query=reading),)
    return ()


def _follows_its_field(value: Mention, wording: Wording) -> bool:
    before = [word.stem for word in wording.words if word.end <= value.start and word.text not in ("is", "are", "not")]
    return any(each.values and before[-1:] == list(identifier_stems(each.field or "")[-1:]) for each in value.referents)


def _picture_phrase(wording: Wording) -> str | None:
    """The first such phrase that is not part of a longer name, as in "Red Square" or "the owner is Green"."""
    plain, phrases = wording.plain, list(PHRASES)
    for name in wording.names(f"(?:{COLOUR}|{MARKER})"):
        words = name_words(name.text)
        if len(words) > 1 or _follows_its_field(name, wording):
            plain = plain.replace(" ".join(words), "_")
        elif name.kind == Kind.LAYER and re.fullmatch(MARKER, words[0]):
            phrases.append(f"the {words[0]}")  # One of a layer of markers, or the one in the picture?
    found = re.search(rf"\b(?:{'|'.join(phrases)})\b", plain)
    return found[0] if found else None
