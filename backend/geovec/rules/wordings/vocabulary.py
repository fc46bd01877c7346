"""The small words by which a phrase's place in a sentence is judged."""

from __future__ import annotations


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = _set("a an the any each every some all this these those my our their its")
PRONOUNS = _set("it them me us")
PARCEL_NOUNS = _set("parcel parcels lot lots plot plots property properties")
PREPOSITIONS = _set(
    """of to from in on at by with within without inside outside near over under above below between beyond across
    along around against behind beside for into off per up"""
)
CONJUNCTIONS = _set("and or but nor that which who whose where if when because while")
AUXILIARIES = _set("is are was were be been do does did has have had can could should would must will may")
SPATIAL_VERBS = _set(
    """border borders bordering touch touches touching adjoin adjoins adjoining abut abuts abutting overlap overlaps
    overlapping contain contains containing front fronts fronting lie lies lying sit sits owned zoned built sold"""
)
NEGATIONS = _set("not no non never without except excluding neither nor isn't aren't don't doesn't can't cannot")
DEGREES = _set("how very too so as more most less least quite fairly really")
COMPARISONS = _set("larger bigger smaller greater more less fewer closer farther further longer shorter wider narrower")
ARITHMETIC = _set("divided times plus minus multiplied / * + × ÷")
OPENERS = _set("which what who where how is are does do show list find give count tell rank sort get select")
COURTESIES = _set("please thanks")
STATISTICS = _set("total average mean median maximum minimum max min highest lowest largest smallest top")

SMALL_WORDS = frozenset[str]().union(
    *(ARTICLES, PRONOUNS, PREPOSITIONS, CONJUNCTIONS, AUXILIARIES, NEGATIONS, DEGREES, OPENERS, COURTESIES),
    _set("i we you 's there here than then only also just both either many much"),
)
NEVER_NAMES = SMALL_WORDS | PARCEL_NOUNS | SPATIAL_VERBS | STATISTICS | COMPARISONS
# Their words mean something else together.
FIXED_EXPRESSIONS = ("near miss", "how many", "how much", "at least", "at most", "right of way", "next year")
