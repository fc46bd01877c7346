"""Finds the amounts, names and letters in a question, and leaves the other words as they are."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import pairwise
from typing import cast

from geovec.query.catalogue import Catalogue
from geovec.query.reader.mentions import vocabulary
from geovec.query.reader.mentions.joining import FIELDS, Joiner, kind_of
from geovec.query.reader.mentions.letters import COMPASS_INITIALS, letter_kind
from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.names import Fit, NameIndex, Referent, is_code, rule_side
from geovec.query.reader.mentions.quantities import DATE_IN_TEXT, RELATIVE_YEAR, Amount, find_amounts
from geovec.query.reader.mentions.sorts import sort_of
from geovec.query.reader.mentions.text_tests import with_blank_tests, with_text_tests
from geovec.query.reader.mentions.words import Speller, Word, split_words, tidy
from geovec.query.schema import Quantity
from geovec.query.units import UNITS, Unit
from geovec.rules.dates import DAY_FIRST, as_date, day_order
from geovec.rules.roles import MARKER_ROLES

AMOUNT_KINDS = {"length": Kind.LENGTH, "area": Kind.AREA, "share": Kind.PERCENT, "time": Kind.LENGTH}
UNIT_KINDS = {"length": Kind.LENGTH_UNIT, "area": Kind.AREA_UNIT}
NAME_PUNCTUATION = set("-/'.,()&:")
PER_UNIT = re.compile(r" (?:acre|hectare|sq|square)\b", re.IGNORECASE)
NO_RIGHTS_OF_WAY = re.compile(
    r"(?:, )?\b(?:excluding|except|without|not counting|leaving out|ignoring) "
    r"(?:the |any )?rights?[- ]of[- ]ways?\b(?=[?.,]|$)",
    re.IGNORECASE,
)
ON_FOOT = {("on", "foot"), ("by", "foot")}
OPENS_NOUN = {"by", "per", "the", "its", "their", "what", "which", "each", "s", "whose", "and"}
BEFORE_OWNER = {("owned", "by"), ("held", "by"), ("belong", "to"), ("belongs", "to"), ("belonging", "to")}


class Finder:
    def __init__(self, catalogue: Catalogue, speller: Speller) -> None:
        self.catalogue = catalogue
        self.speller = speller
        self.index = NameIndex(catalogue)
        self.joiner = Joiner(catalogue, self.index)

    def find(self, text: str) -> list[Mention]:
        """The tidied question as words and placeholders, in order."""
        words = [self.speller.mend(word, self.index.words) for word in split_words(text)]
        for before, word in pairwise(list(words)):
            if word.text in ("a", "an") and before.text[-1].isdigit() and PER_UNIT.match(text, word.end):
                words[words.index(word)] = replace(word, text="per")  # As in "$90,000 an acre".
        on_foot = {at + 1 for at, pair in enumerate(pairwise(one.text for one in words)) if pair in ON_FOOT}
        amounts = {amount.first: amount for amount in find_amounts(words) if amount.first not in on_foot}
        idioms = [range(*found.span()) for found in vocabulary.IDIOMS.finditer(text)]
        in_idioms = {at for at, word in enumerate(words) if any(word.start in idiom for idiom in idioms)}
        measures = [amount for amount in amounts.values() if amount.unit and amount.number is not None]
        in_measures = {at for amount in measures for at in range(amount.first, amount.last)}
        fixed = {mention.start: mention for mention in (*_dates(text), *self._named_parcels(text))}
        mentions: list[Mention] = []
        at = 0
        while at < len(words):
            names = {last: found for last, found in self._names(words, at, in_idioms) if last - 1 not in in_measures}
            last = max((last for last, found in names.items() if self._is_meant(found[0], words, at, last)), default=at)
            amount = amounts.get(at)
            if (whole := fixed.get(words[at].start)) and (last == at or words[last - 1].end <= whole.end):
                last = sum(word.start < whole.end for word in words)
                mentions.append(replace(whole, referents=(*whole.referents, *names.get(last, ()))))
                at = last
                continue
            if amount and (amount.last > last or (amount.last == last and amount.unit and names[last][0].values)):
                mention, last = _amount_mention(amount, words, text), amount.last
            elif last > at:
                start, end = words[at].start, words[last - 1].end
                mention = Mention(kind_of(names[last], self.catalogue), text[start:end], start, end)
            else:
                mention, last = self._word_mention(words, at), at + 1
            # A word or number keeps what it could name, in case its neighbours show that it does.
            mentions.append(replace(mention, referents=names[last]) if last in names else mention)
            at = last
        mentions = with_text_tests(with_blank_tests(self._without_the_usual(mentions, text)), text)
        return [self.described(one) for one in self.joiner.join(mentions, text)]

    def _without_the_usual(self, mentions: list[Mention], text: str) -> list[Mention]:
        """Marked rights of way are left out unasked, so asking for that adds nothing."""
        parcels, found = self.catalogue.layer(None), NO_RIGHTS_OF_WAY.search(text)
        if not (found and parcels and parcels.named(*MARKER_ROLES)):
            return mentions
        return [one for one in mentions if not found.start() <= one.start < found.end()]

    def _named_parcels(self, text: str) -> Iterator[Mention]:
        for parcel in self.catalogue.named:
            if tidy(parcel.words) not in text:
                continue
            held = tuple((field, tuple(values)) for field, values in parcel.fields.items())
            referent = Referent(Fit.TERM, self.catalogue.parcels, named=held)
            for found in re.finditer(rf"(?<!\w)(?<![Tt]op )(?<!first ){re.escape(tidy(parcel.words))}(?!\w)", text):
                yield Mention(Kind.PLACE, found[0], *found.span(), referents=(referent,))

    def described(self, mention: Mention) -> Mention:
        """With the words that the network is shown for it."""
        if sort := sort_of(mention, self.catalogue):
            mention = replace(mention, sort=sort)
        if mention.kind >= Kind.LAYER and mention.referents and mention.referents[0].layer != self.catalogue.parcels:
            mention = replace(mention, home=mention.referents[0].layer)
        if mention.kind not in FIELDS:
            return mention
        referent, text = mention.referents[0], mention.text.lower()
        field, layer = self.catalogue.field(referent.layer, referent.field or ""), self.catalogue.layer(referent.layer)
        is_rule = field and layer and layer.kind == "table" and rule_side(field)
        return replace(
            mention, word=vocabulary.USUAL_WORDS.get(text, text) if text in vocabulary.SPOKEN else is_rule or ""
        )

    def _names(self, words: list[Word], first: int, in_idioms: set[int]) -> Iterator[tuple[int, tuple[Referent, ...]]]:
        """Each phrase from `first` on that could name something: where it ends, and what it could name."""
        phrase: tuple[str, ...] = ()
        for at in range(first, len(words)):
            if phrase and words[at].text in NAME_PUNCTUATION:
                continue
            phrase = (*phrase, words[at].stem)
            if at in in_idioms or phrase not in self.index.starts:
                return
            if found := tuple(each for each in self.index.referents(phrase) if _is_whole(each, words, first, at + 1)):
                yield at + 1, found

    def _is_meant(self, referent: Referent, words: list[Word], first: int, last: int) -> bool:
        """Whether the phrase is a name here, as against everyday words that happen to spell one."""
        word, before = words[first], words[first - 1].text if first else ""
        if referent.fit == Fit.CUED:
            cued = any(near.stem in vocabulary.FIELD_CUES for near in words[max(first - 1, 0) : last + 1])
            return not referent.values and (cued or (last > first + 1 and word.typed in (referent.field or "")))
        if last > first + 1:
            return True
        if referent.fit == Fit.NAME_START:
            stands_out = word.typed.istitle() or (word.typed.isupper() and any(one.typed.islower() for one in words))
            is_owner = tuple(one.text for one in words[max(first - 2, 0) : first]) in BEFORE_OWNER
            return word.text not in self.speller.english or is_owner or (stands_out and first > 0)
        if word.text in vocabulary.MARKERS:
            return before not in ("my", "query")
        if referent.values and vocabulary.ON_OFFER.fullmatch(f"{before} {word.text}"):
            return False
        if word.text == "own":  # Not "their own".
            return before not in ("their", "its", "my", "our", "his", "her", "your")
        if word.text == "use":
            return before in OPENS_NOUN
        is_everyday = word.text in self.speller.lexicon and is_code(word.text.upper())
        return not (referent.values and is_everyday and not word.typed.isupper())

    def _word_mention(self, words: list[Word], at: int) -> Mention:
        word = words[at]
        kind = letter_kind(words, at, len(self.catalogue.selection))
        if kind != Kind.WORD:
            return Mention(kind, word.text, word.start, word.end, letters=(word.text.upper(),))
        before_of = at + 1 < len(words) and words[at + 1].text == "of" and words[at - 1].text != "'"
        return Mention(
            kind, COMPASS_INITIALS.get(word.text, word.text) if before_of else word.text, word.start, word.end
        )


def _dates(text: str) -> Iterator[Mention]:
    """A day, a month or a year, as the number 20210305, 202103 or 2021."""
    for found in DATE_IN_TEXT.finditer(text):
        is_month = not (day := as_date(found[0], day_order([found[0]]) or DAY_FIRST))
        if day := day or as_date(f"1 {found[0].replace(' of ', ' ')}"):
            value = int(day.strftime("%Y%m" if is_month else "%Y%m%d"))
            yield Mention(Kind.NUMBER, found[0], *found.span(), quantity=Quantity(value=value))
    for found in RELATIVE_YEAR.finditer(text):
        year = date.today().year - (found["which"].lower() == "last")
        yield Mention(Kind.NUMBER, found[0], *found.span(), quantity=Quantity(value=year))


def _is_whole(referent: Referent, words: list[Word], first: int, last: int) -> bool:
    """Whether the words make one name, and not the start of a longer code or the ends of two clauses."""
    inside = {word.text for word in words[first:last]}
    if not (referent.values and is_code(referent.values[0])):
        return referent.fit > Fit.LAYER_SYNONYM or not inside.intersection(",.:")
    tail = words[last : last + 2]
    glued = bool(tail) and tail[0].start == words[last - 1].end
    goes_on = glued and (tail[0].text.isalnum() or (tail[0].text == "-" and len(tail[-1].text) <= 3))
    letter_then_number = last == first + 2 and len(words[first].text) == 1 and words[first].end < words[last - 1].start
    return not (goes_on or letter_then_number or "," in inside)


def _amount_mention(amount: Amount, words: list[Word], text: str) -> Mention:
    start, end = words[amount.first].start, words[amount.last - 1].end
    unit = cast(Unit | None, amount.unit)
    dimension = UNITS[unit].dimension if unit else "number"
    if amount.number is None:
        return Mention(UNIT_KINDS[dimension], text[start:end], start, end, unit=unit)
    # A number past a float's range is kept as a huge one, which `check` asks back.
    quantity = Quantity(value=amount.number if math.isfinite(amount.number) else 1e300, unit=unit)
    if text[start:end].lower() == "one":
        return Mention(Kind.MAYBE_NUMBER, "one", start, end, quantity=quantity)
    return Mention(AMOUNT_KINDS.get(dimension, Kind.NUMBER), text[start:end], start, end, quantity=quantity)
