"""Which single letters of a question name selected parcels."""

from string import ascii_uppercase

from geovec.query.reader.mentions.mention import Kind
from geovec.query.reader.mentions.vocabulary import PARCEL_NOUNS, stems
from geovec.query.reader.mentions.words import Word

# A letter up to H is taken for a parcel even when fewer are selected, so that the user is told so.
USUAL_LETTERS = 8
COMPASS_INITIALS = {"n": "north", "s": "south", "e": "east", "w": "west"}
NEVER_AFTER_ARTICLE = stems(
    """and or nor is are to from in inside within than vs versus with as at on of the a an by have has does do lie lies
    sit sits contain contains touch touches overlaps borders relative compared wrt for that which what if
    through thru"""
)


def letter_kind(words: list[Word], at: int, selected: int) -> Kind:
    word = words[at]
    if len(word.text) != 1 or word.text.upper() not in ascii_uppercase:
        return Kind.WORD
    before, after = (words[near] if 0 <= near < len(words) else None for near in (at - 1, at + 1))
    if before and before.end == word.start and (before.text == "'" or before.text[-1].isdigit()):
        return Kind.WORD
    if "".join(near.text for near in words[max(at - 2, 0) : at + 3]).count("e.g") or _is_compass(word, after, selected):
        return Kind.WORD
    index = ascii_uppercase.index(word.text.upper())
    capital = word.typed.isupper() and any(other.typed.islower() for other in words)
    named = before is not None and before.text in PARCEL_NOUNS
    if word.text == "i":
        return Kind.MAYBE_LETTER if index < selected else Kind.WORD
    if word.text != "a":
        return Kind.LETTER if capital or named or index < max(selected, USUAL_LETTERS) else Kind.WORD
    opens_sentence = before is None or before.text in ".?!:"
    ends_phrase = after is None or after.text in ",.?!;:'/)&+>" or after.stem in NEVER_AFTER_ARTICLE
    if (capital and not opens_sentence) or ends_phrase:
        return Kind.LETTER
    return Kind.MAYBE_LETTER if selected else Kind.WORD


def _is_compass(word: Word, after: Word | None, selected: int) -> bool:
    unselected = ascii_uppercase.index(word.text.upper()) >= selected
    return word.text in COMPASS_INITIALS and unselected and after is not None and after.text == "of"


def letters_between(first: str, last: str) -> tuple[str, ...]:
    return tuple(ascii_uppercase[ascii_uppercase.index(first) : ascii_uppercase.index(last) + 1])
