"""What the reader says when it will not answer."""

import re
from dataclasses import replace

from geovec.query.askback import AskBack, Choice
from geovec.query.catalogue import Catalogue
from geovec.query.reader.building.resolver import Resolver
from geovec.query.reader.mentions.mention import Mention
from geovec.rules.roles import FieldRole, LayerRole

MAX_LISTED = 12
NEAR = re.compile(
    r"\b(?:(?:very |right )?(?:near(?:by)?(?: to)?|close (?:to|by))|around|not (?:too )?far from|handy (?:for|to)"
    r"|in the vicinity of|in (?:close )?proximity to)\b(?= \w)",
    re.IGNORECASE,
)
SIZE = re.compile(r"\b(?:very |really )?(?:large|big|huge|sizeable|(?P<small>small|tiny|little))\b ?", re.IGNORECASE)
UNSUPPORTED = {
    "law": "asks what the rules allow, and GeoVec knows no law. Give the rule as numbers, or name its field",
    "travel": "needs a way to travel that GeoVec does not know. It measures walks and straight lines",
    "picture": "is about how the map looks. The model finds a parcel by its marker or its plain colour, as in "
    '"Which parcel is blue?"; for anything else, select the parcel',
    "action": "is something to do, and GeoVec only answers questions. It never changes your layers",
    "beyond": "is more than GeoVec can work out",
}
# What each of these causes needs, the roles that would hold it, and a wording that is understood.
LACKING: dict[str, tuple[str, set[FieldRole | LayerRole], str]] = {
    "price": (
        "prices or values",
        {FieldRole.SALE_PRICE, FieldRole.LAND_VALUE, FieldRole.BUILDING_VALUE, FieldRole.TOTAL_VALUE},
        'Name the field, as in "the assessed value of A"',
    ),
    "terrain": (
        "heights or slopes",
        {LayerRole.ELEVATION, LayerRole.SLOPE, FieldRole.ELEVATION},
        'Ask for an elevation or a slope, as in "mean slope under 10%"',
    ),
    "owner": ("owners", {FieldRole.OWNER}, 'Ask as in "Who owns A?", or give the name as it is stored'),
}
NOT_UNDERSTOOD = AskBack(
    code="unsure",
    text='I could not read that with confidence. Try plainer words, such as "Which parcels are within 100 m of A?"',
)
ENGLISH_ONLY = AskBack(status="unsupported", code="language", text="GeoVec reads English only. Ask in English.")


def refusal(cause: str, words: Mention, names: Resolver) -> AskBack:
    quoted = f'"{words.text}"'
    if cause == "language":
        return ENGLISH_ONLY
    if cause in UNSUPPORTED:
        return AskBack(status="unsupported", text=f"{quoted} {UNSUPPORTED[cause]}.")
    if cause in LACKING:
        what, roles, remedy = LACKING[cause]
        held: set[object] = {one.role for layer in names.catalogue.layers for one in layer.fields}
        held |= {layer.role for layer in names.catalogue.layers}
        if roles & held:
            return AskBack(text=f"I could not read {quoted}. {remedy}.")
        return AskBack(status="unsupported", text=f"{quoted} needs {what}, and nothing here is marked as holding them.")
    if cause == "near":
        blank = None
        choices: tuple[Choice, ...] = ()
        if (found := NEAR.search(names.question, words.start)) and found.start() < words.end:
            near = replace(words, start=found.start(), end=found.end())
            choices = tuple(names.reworded(near, f"within {distance} of") for distance in ("100 m", "300 ft", "500 m"))
            blank = names.reworded(near, "within {} of").question
        return AskBack(
            text=f'{quoted} needs a distance. Say how far, as in "within 100 m of".', choices=choices, blank=blank
        )
    if cause == "vague":
        text = f'{quoted} needs a number or a measure, as in "over 2 acres" or "at least 20 m wide".'
        return AskBack(text=text, blank=_with_room_for_a_limit(words, names.question))
    return AskBack(
        code="unsure", text=f"I found no layer, field, value or measure for {quoted}. {_on_offer(names.catalogue)}"
    )


def _with_room_for_a_limit(words: Mention, question: str) -> str:
    """A typed limit then joins the question's other conditions. Only a word of size says what it limits."""
    if not (size := SIZE.search(question, words.start, words.end)):
        return f"{question.rstrip(' ?.')}, {{}}"
    rest = f"{question[: size.start()]}{question[size.end() :]}".rstrip(" ?.")
    return f"{rest}, {'under' if size['small'] else 'over'} {{}}"


def left_over(words: Mention) -> AskBack:
    return AskBack(
        code="unsure",
        text=f'I could not fit "{words.text}" into the question, and will not answer without it. Reword it.',
    )


def _on_offer(catalogue: Catalogue) -> str:
    parcels = catalogue.layer(None)
    layers = [layer.name for layer in catalogue.layers]
    fields = [field.name for field in parcels.fields] if parcels else []
    return f"The layers are {_listed(layers)}; the parcels' fields are {_listed(fields)}."


def _listed(names: list[str]) -> str:
    return ", ".join(names[:MAX_LISTED]) + (" and more" if len(names) > MAX_LISTED else "") or "none"
