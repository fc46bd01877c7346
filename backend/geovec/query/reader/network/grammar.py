"""The language that the network writes: a query in prefix notation, whose leaves point at the question's mentions.

"Which is closer to C, A or B?" is `list letters →A →B end lowest distance →C single`.

Stored readers know symbols, slots, tags and kinds of mention by name, so any of them may be added. A symbol that is
renamed, or given other slots, is lost to those readers: add a new one beside it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, get_args

from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.schema import Compass

Symbols = dict[str, tuple[str, ...]]


def each(names: str, *slots: str) -> Symbols:
    return dict.fromkeys(names.split(), slots)


class Slot(NamedTuple):
    """What may fill a place: symbols, each with the slots that follow it, or a mention of some kinds.

    A slot with `closers` is a list: it is filled again and again until one of them comes.
    """

    symbols: Symbols
    kinds: frozenset[Kind] = frozenset()
    closers: frozenset[str] = frozenset()


LETTERS = frozenset({Kind.LETTER, Kind.MAYBE_LETTER})
NAMED = LETTERS | {Kind.LAYER, Kind.PLACE, Kind.VALUE}
NUMBERS = frozenset({Kind.NUMBER, Kind.MAYBE_NUMBER})
AMOUNTS = NUMBERS | {Kind.LENGTH, Kind.AREA, Kind.PERCENT}
FIELDS = frozenset({Kind.NUMBER_FIELD, Kind.TEXT_FIELD})
END = frozenset({"end"})
SHAPES = "area perimeter compactness width length holes parts northing easting"
RELATIONS = (
    "in overlaps mostly_in centre_in inside contains covers equals borders touches two_steps fronts across abutters"
)

# What a field or a raster is, whatever it is called. `date` and `money` are the subject's own.
BY_ROLE = "owner sale_date sale_price year_built floor_area date money elevation slope"
STATISTICS = "total mean median minimum maximum"
COMPARISONS = "less at_most equal at_least more"

FEATURES = (
    each("parcels selection previous unspecified point streets one other first second same unknown")
    | each("letters", "letters")
    | each("either both", "features", "features")
    | each("where", "features", "narrowing")
)
MEASURES = (
    each(SHAPES + " unknown")
    | each("distance centre_distance boundary_distance direction bearing north_or_south east_or_west", "features")
    | each("topology shared_boundary overlap_area overlap_share outside_area outside_share lookup", "features")
    | each("tally_in tally_borders", "features")
    | each("tally_within area_within share_within", "features", "amount")
    | each("net_area largest_piece", "exclusions")
    | each("score", "criteria")
    | each(BY_ROLE + " coverage floor_area_ratio building_setback corners")
    | each("walk nearest", "features")
    | each("peak trough spread total_in", "measure")
    | each("share_above share_below area_above area_below total_within", "measure", "amount")
    | each("plus minus over product", "measure", "measure")
    | each("times", "amount", "measure")
    | each("twice", "measure")
    | each("seen", "look")
    | each("whether", "condition")
)
CONDITIONS = (
    each(COMPARISONS, "measure", "limit")
    | each("between", "measure", "amount", "amount")
    | each(" ".join((RELATIONS, *get_args(Compass))), "features")
    | each("fits", "amount", "amount", "exclusions")
    | each("not", "condition")
    | each("or and", "condition", "condition")
    | each("same_as", "measure", "features")
    | each("empty flagged under_rule over_rule meets_rule", "measure")
    | each("decade recent", "measure", "amount")
    | each("corner_lot")
    | each("looks", "look")
    | each("unknown")
)
SUBJECT = "features", "narrowing"
SLOTS = {
    "query": Slot(
        each("list check_any contiguous near_misses", *SUBJECT)
        | each("count", *SUBJECT, "grouping")
        | each("values", *SUBJECT, "measures")
        | each(STATISTICS, *SUBJECT, "measure", "grouping")
        | each("check share_by_count share_by_area", *SUBJECT, "conditions")
        | each("share_of", *SUBJECT, "conditions", "measure")
        | each("figures", *SUBJECT, "figures", "grouping")
        | each("groups", *SUBJECT, "amount", "count")
        | each("explain", *SUBJECT, "features")
        | each("change", "amount")
        | each("swap", "amount", "amount")
        | each("retarget", "features")
        | each("restate unknown")
        | each("profile", *SUBJECT)
        | each("distinct", *SUBJECT, "measure")
        | each("having", *SUBJECT, "grouping", "aggregate", "test")
        | each("groups_same", *SUBJECT, "amount", "count", "measure")
        | each("two", *SUBJECT, "part", "part")
        | each("top", "count")
        | each("dropped added changes")
        | each("regroup", "grouping")
        | each("drop_name", "features")
        | each("drop_measure", "measure")
        | each("notices report shortlist", *SUBJECT)
        | each("choose", "ordinal")
        | each("go_on cancel")
    ),
    "features": Slot(FEATURES, NAMED),
    "letters": Slot(each("end"), LETTERS, END),
    "narrowing": Slot(
        CONDITIONS | each("end") | each("highest lowest", "measure", "count"), closers=END | {"highest", "lowest"}
    ),
    "conditions": Slot(CONDITIONS | each("end"), closers=END),
    "condition": Slot(CONDITIONS),
    "measure": Slot(MEASURES, FIELDS),
    "measures": Slot(MEASURES | each("end"), FIELDS, END),
    "amount": Slot({}, AMOUNTS),
    "limit": Slot(FEATURES | each("zero unity") | each("versus", "measure"), AMOUNTS | NAMED),
    "count": Slot(each("single pair all runner_up third"), NUMBERS),
    "grouping": Slot(
        each("end unknown owner year_built sale_date")
        | each("two_keys", "grouping", "grouping")
        | each("bands", "measure", "amounts")
        | each("steps", "measure", "amount")
        | each("decades", "measure")
        | each("nearest", "features")
        | each("whether", "condition"),
        FIELDS | {Kind.LAYER},
    ),
    "amounts": Slot(each("end"), AMOUNTS, END),
    "aggregate": Slot(each("count") | each(STATISTICS, "measure")),
    "figures": Slot(each("count end") | each(STATISTICS, "measure"), closers=END),
    "test": Slot(each(COMPARISONS, "amount") | each("highest lowest", "count") | each("several")),
    "part": Slot(
        each("count list")
        | each(STATISTICS, "measure")
        | each("highest lowest", "measure", "count")
        | each("values", "measures")
        | each("check", "conditions")
    ),
    "exclusions": Slot(
        each("buffered", "features", "amount")
        | each("setback", "amount")
        | each("above below", "measure", "amount")
        | each("end unknown"),
        NAMED,
        END,
    ),
    "criteria": Slot(
        each("highest lowest", "measure", "weight") | each("end"),
        closers=END,
    ),
    "weight": Slot(each("single"), AMOUNTS),
    "ordinal": Slot(each("first second third last"), NUMBERS),
    "look": Slot({}, frozenset({Kind.LOOK})),
}
SYMBOLS = sorted({symbol for slot in SLOTS.values() for symbol in slot.symbols})
SLOT_NAMES = list(SLOTS)
MAX_STEPS = 96

# What the network says of each word: it is used, is talk, only looks like a name, or is a reason to decline.
CAUSES = [
    "missing",
    "near",
    "vague",
    "law",
    "price",
    "terrain",
    "travel",
    "owner",
    "picture",
    "action",
    "beyond",
    "language",
]
TAGS = ["used", "aside", "idle", *CAUSES]

Step = str | int  # A symbol, or the index of a mention.
Stack = tuple[str, ...]  # The slots still to fill, the next one first.
START: Stack = ("query",)


def advance(stack: Stack, step: Step) -> Stack:
    slot = SLOTS[stack[0]]
    stays = bool(slot.closers) and step not in slot.closers
    return (slot.symbols[step] if isinstance(step, str) else ()) + stack[0 if stays else 1 :]


def slots_of(steps: Iterable[Step]) -> list[str]:
    """The slot that each step of a whole program fills."""
    stack, slots = START, []
    for step in steps:
        slots.append(stack[0])
        stack = advance(stack, step)
    if stack:
        raise ValueError(f"the program stops before its {stack[0]}")
    return slots


@dataclass(frozen=True)
class Tree:
    """A symbol with what fills its slots, a list (with no symbol), or a mention."""

    symbol: str = ""
    children: tuple["Tree", ...] = ()
    mention: Mention | None = None

    def walk(self) -> Iterator["Tree"]:
        yield self
        for child in self.children:
            yield from child.walk()


def parse(steps: Iterable[Step], mentions: list[Mention]) -> Tree:
    remaining = iter(steps)

    def item(slot: Slot) -> Tree:
        step = next(remaining)
        if isinstance(step, int):
            return Tree(mention=mentions[step])
        return Tree(step, tuple(fill(SLOTS[name]) for name in slot.symbols[step]))

    def fill(slot: Slot) -> Tree:
        items = [item(slot)]
        while slot.closers and items[-1].symbol not in slot.closers:
            items.append(item(slot))
        return Tree(children=tuple(each for each in items if each.symbol != "end")) if slot.closers else items[0]

    return fill(SLOTS["query"])
