"""Which parcels a question is about when it only hints: "it", "which is largest?", "which parcels…"."""

from dataclasses import dataclass
from itertools import dropwhile, pairwise

from geovec.query.askback import Choice, UnclearError
from geovec.query.catalogue import Catalogue
from geovec.query.reader.building.resolver import Resolver
from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.vocabulary import PARCEL_NOUNS
from geovec.query.reader.mentions.words import stem
from geovec.query.schema import Count, Features, Listing, Node, Query, Related

SELECTION = Features(source="selection")
POINT = Features(source="point")
SEVERAL = {
    *("these", "those", "them", "they", "their", "both", "each", "other", "others", "another", "rest", "candidates"),
    *("selected", "selection", "select", "highlighted", "chosen", "picked", "marked", "lettered", "group", "set"),
}
LAST_ANSWER = {"those", "them", "they", "their"}
SELECTING = {"this", "these", "selected", "selection", "highlighted", "chosen", "picked", "lettered"}
POINTING = SEVERAL | {"this", "my", "our", "i", "here"}
POINT_WORDS = {"point", "spot", "location", "position", "pin", "marker", "dot", "click", "clicked", "me", "we", "us"}


@dataclass
class Scope:
    """What "it", "these" and "those" can stand for in one question."""

    names: Resolver
    previous: Query | None

    def picked(self) -> Features | None:
        return picked_parcel(self.names.mentions, self.names.catalogue, self.previous)

    def selection(self) -> Features:
        """With nothing selected, "this" is the parcel at the point, and "these" are the last answer's."""
        catalogue = self.names.catalogue
        if not catalogue.selection and catalogue.has_point and is_singular(self.names.mentions):
            under_the_point = Features(where=(Related(relation="contains", to=POINT),))
            return POINT if measures_from_here(self.names.mentions) else under_the_point
        words = {mention.text for mention in self.names.mentions}
        means_several = words & LAST_ANSWER and words.isdisjoint(SELECTING)
        points_back = means_several and self.previous and _is_search(self.previous)
        if means_several and not points_back and len(catalogue.selection) == 1:
            raise UnclearError("Only one parcel is selected, and no earlier list is in hand. Ask the whole question.")
        return self.earlier() if points_back or (self.previous and not catalogue.selection) else SELECTION

    def earlier(self) -> Features:
        """What "those" means: the last answer's features, unless that only looked at selected ones."""
        earlier = self.previous.subject if self.previous else None
        if earlier is None and (is_singular(self.names.mentions) or len(self.names.catalogue.selection) < 2):
            raise UnclearError("There is no earlier answer to go on from. Ask the whole question.")
        if earlier is None or (earlier.source in ("selection", "point") and not earlier.where):
            return SELECTION
        if earlier.pick and not is_singular(self.names.mentions):
            return SELECTION
        return Features(source="result", of=earlier) if earlier.rank and earlier.rank.limit else earlier


def letters_in(node: Node) -> set[str]:
    return {letter for each in node.walk() if isinstance(each, Features) for letter in each.letters}


def searches_the_layer(mentions: list[Mention]) -> bool:
    """A question such as "which parcels…" is about the whole layer unless some word points at the selection."""
    words = [mention.text for mention in mentions if mention.kind == Kind.WORD]
    plural = any(word != stem(word) and stem(word) in PARCEL_NOUNS for word in words)
    return plural and POINTING.isdisjoint(words) and all(mention.kind != Kind.NUMBER for mention in mentions)


def points_at_nothing(mentions: list[Mention]) -> bool:
    """As in "what is the total tax?", which has no word for a selection or for an earlier answer."""
    return (POINTING | {"it", "its", "that", "now", "instead"}).isdisjoint(mention.text for mention in mentions)


def is_singular(mentions: list[Mention]) -> bool:
    return SEVERAL.isdisjoint(mention.text for mention in mentions)


def measures_from_here(mentions: list[Mention]) -> bool:
    """A distance "from here" is from the point itself, though "the zoning here" is that of the parcel under it."""
    return any(first.text in ("from", "of", "to") and second.text == "here" for first, second in pairwise(mentions))


def antecedent(mentions: list[Mention]) -> Features | None:
    """In "the lots that border A or face it", "it" is A and not all that is selected."""
    letters = {mention.letters for mention in mentions if mention.kind == Kind.LETTER}
    return Features(source="selection", letters=letters.pop()) if len(letters) == 1 and is_singular(mentions) else None


def picked_parcel(mentions: list[Mention], catalogue: Catalogue, previous: Query | None) -> Features | None:
    """The parcel that the model picked from the picture, if the question points back at it: "what borders it?"."""
    picks = (node for node in previous.walk() if isinstance(node, Features)) if previous else ()
    picked = next((node for node in picks if node.pick and node.pick.selected == len(catalogue.selection)), None)
    if picked is None:
        return None
    words = [mention.text for mention in mentions]
    pronoun = next((at for at, word in enumerate(words) if word in ("it", "its")), None)
    if pronoun is None:
        names_one = any(word in PARCEL_NOUNS or word in ("this", "that", "one") for word in words)
        may_be_at_the_point = catalogue.has_point and not catalogue.selection and "that" not in words
        if not (names_one and is_singular(mentions)) or may_be_at_the_point:
            return None
    elif _may_mean_a_letter(mentions[:pronoun]) or (catalogue.selection and (SEVERAL - LAST_ANSWER) & set(words)):
        raise UnclearError('"It" could be the parcel that the model picked, or a selected one. Select that parcel too.')
    return picked.model_copy(update={"where": (), "rank": None})


def _may_mean_a_letter(before: list[Mention]) -> bool:
    """As "it" does in "that border A or face it", though not in "how far is A from it"."""
    since = dropwhile(lambda mention: mention.kind != Kind.LETTER, before)
    return any(mention.text in ("and", "or", "but", ",", ".", "?", ":", ";") for mention in since)


def says_only_it(mentions: list[Mention]) -> bool:
    """Whether "it" is the only word that could stand for the point, or for the last answer."""
    words = {mention.text for mention in mentions}
    return bool(words & {"it", "its"}) and words.isdisjoint(POINTING | POINT_WORDS)


def with_likely_subject(query: Query, mentions: list[Mention], selected: int, previous: Query | None) -> Query:
    """For a question with no subject: the selection if it offers a choice, or the last search, or else the layer."""
    subject = query.subject
    options: dict[str, Features] = {}
    is_total = getattr(query.output, "statistic", None) == "total"
    has_anchor = any(node == SELECTION or getattr(node, "pick", None) for node in subject.walk())
    if not has_anchor and selected - len(letters_in(subject)) >= (1 if is_total else 2):
        options["The selected parcels"] = subject.model_copy(update={"source": "selection"})
    names_parcels = any(stem(mention.text) in PARCEL_NOUNS for mention in mentions)
    if previous and _is_search(previous) and not names_parcels:
        found = Features(source="result", of=previous.subject)
        options["The last answer's parcels"] = found.model_copy(update={"where": subject.where, "rank": subject.rank})
    queries = {label: query.model_copy(update={"subject": option}) for label, option in options.items()}
    if len(queries) > 1:
        choices = (Choice(label=label, query=option) for label, option in queries.items())
        raise UnclearError("Is that about the selected parcels, or those of the last answer?", *choices)
    return next(iter(queries.values()), query)


def _is_search(query: Query) -> bool:
    subject = query.subject
    several = subject.rank.limit != 1 if subject.rank else bool(subject.where)
    return isinstance(query.output, Listing | Count) and subject.source != "selection" and several
