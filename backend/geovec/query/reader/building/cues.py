"""Words beside a name or a number that settle what a program leaves open."""

import re

from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.schema import Quantity

CURRENCY = {"$", "£", "€", "dollars", "pounds", "euros"}
AFTER_A_BARE_NUMBER = {"", "?", ".", "since", "in", "after", "before", "between", "during", "that", "which"}
BOUNDING = {"min", "minimum", "max", "maximum", "least", "most"}
BEFORE_A_NAME = {"of", "the", "parcel", "parcels", "lot", "lots", "three", "four"}


def is_bare_number(amount: Mention, mentions: list[Mention]) -> bool:
    """Whether it follows its field with no word of comparison, as in "sold for $1"."""
    words = [one for one in mentions if one.text not in CURRENCY]
    at = words.index(amount)
    after = words[at + 1].text if at + 1 < len(words) else ""
    follows_field = amount.kind == Kind.NUMBER and at > 0 and words[at - 1].kind == Kind.NUMBER_FIELD
    return follows_field and after in AFTER_A_BARE_NUMBER and BOUNDING.isdisjoint(one.text for one in words[:at])


def says_each(first: Mention, mentions: list[Mention]) -> bool:
    """As "both A and B" and "each of A and B" do, and "all lots near A and B" does not."""
    before = [one.text for one in mentions[: mentions.index(first)] if one.text not in BEFORE_A_NAME]
    return any(one.text == "both" for one in mentions) or before[-1:] in (["each"], ["all"])


def asks_for_each(mentions: list[Mention]) -> bool:
    return any(one.text in ("each", "every", "list", "per", "areas", "lengths", "sizes", "their") for one in mentions)


def says_total(mentions: list[Mention]) -> bool:
    """Also where the word begins a field's name, as in "total cost"."""
    return any(one.text.lower().startswith("total") for one in mentions)


def in_millions(amount: Mention) -> Quantity | None:
    """What "1.5M" is, where it is set against money and so cannot be metres."""
    is_short = amount.quantity and re.fullmatch(r"[\d.,]+ ?m?", amount.text.lower()) and amount.quantity.unit == "m"
    return Quantity(value=amount.quantity.value * 1e6) if is_short and amount.quantity else None
