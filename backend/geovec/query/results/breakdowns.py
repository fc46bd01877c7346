"""Tables by category: a count or a statistic for each group, and the values that a field takes."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import shapely

from geovec.geometry.frame import Geometries
from geovec.query import schema as q
from geovec.query.askback import UnclearError
from geovec.query.evaluation.evaluator import TIE
from geovec.query.evaluation.land import clipped, sizes_counted_once
from geovec.query.evaluation.spatial_joins import Batch, Target
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.operation import Note
from geovec.query.operations.compare import compared
from geovec.query.results.outputs import Result
from geovec.query.results.statistics import statistic, written
from geovec.query.results.table import heading
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import NAMED_IN_TEXT, Statements
from geovec.query.wording.text import COMPARISONS, join, quantity, sentence

MAX_CATEGORIES = 200_000
MAX_ZONES = 2000
NONE = "(none)"


class Group(NamedTuple):
    names: tuple[str, ...]
    keys: Keys
    value: float = np.nan


def with_breakdown(say: Statements, output: q.Count | q.Summary, overall: Result) -> Result:
    """Adds the groups to the answer for them all. Where only some groups are asked for, those are the answer."""
    if output.by is None or not len(overall.keys):
        return overall
    groups, notes = _groups(say, output, overall.keys)
    nouns = join([key.noun(say) for key in output.keys])
    if output.having:
        groups = _kept(say, output, output.having, groups)
    elif not output.by.is_ordered:
        groups.sort(key=lambda group: -np.nan_to_num(group.value))

    def amount(group: Group) -> str:
        return written(say, output, group.value) if isinstance(output, q.Summary) else f"{group.value:,.0f}"

    listed = _first_few(
        [f"{' / '.join(group.names)} ({amount(group)})" for group in groups[:NAMED_IN_TEXT]], len(groups)
    )
    table: dict[str, list[Any]] = {
        _title(say, key): [group.names[at] for group in groups] for at, key in enumerate(output.keys)
    }
    table["count"] = [len(group.keys) for group in groups]
    if isinstance(output, q.Summary):
        cells = say.amounts.cells(np.array([group.value for group in groups]), output.measure.dimension)
        table[heading(say, output.measure, output.statistic)] = cells
    if not output.having:
        return Result(
            f"{overall.text[:-1]}; by {nouns}: {listed}.", overall.keys, overall.value, breakdown=table, notes=notes
        )
    keys = np.array(list(dict.fromkeys(key for group in groups for key in group.keys.tolist())), dtype=np.int64)
    kept = kept_words(say, output)
    text = f"by {nouns}, {len(groups) or 'none'} {'have' if groups[1:] else 'has'} {kept}"
    value = groups[0].names[0] if output.having.limit == len(groups) == 1 else len(groups)
    return Result(sentence(text + f": {listed}" * bool(groups)), keys, value, breakdown=table, notes=notes)


def kept_words(say: Phrases, output: q.Count | q.Summary) -> str:
    """As in "a total area of over 5 acres"."""
    having = cast(q.Having, output.having)
    noun = output.measure.summarised(say, output.statistic) if isinstance(output, q.Summary) else "count"
    limit = [f"a {noun} of {COMPARISONS[having.op]} {quantity(having.value)}"] if having.op and having.value else []
    most = [f"the {'highest' if having.order == 'descending' else 'lowest'} {noun}"]
    return join(limit + most * (bool(having.limit) or not limit))


def distinct(say: Statements, subject: q.Features, output: q.Distinct, keys: Keys) -> Result:
    groups = _split_by(say, output.measure, [Group((), keys)])
    blank = sum(len(group.keys) for group in groups if group.names == (NONE,))
    groups = sorted((group for group in groups if group.names != (NONE,)), key=lambda group: -len(group.keys))
    noun, names = output.measure.noun(say), [group.names[0] for group in groups]
    text = f"among {say.counted(len(keys), subject)}, {noun} has {len(groups):,} different "
    text += f"{'value' if len(groups) == 1 else 'values'}{f': {_first_few(names, len(names))}' if names else ''}"
    table: dict[str, list[Any]] = {_title(say, output.measure): names, "count": [len(group.keys) for group in groups]}
    notes = [Note("unknown", f"{blank:,} have no {noun}, which is not counted as a value")] * bool(blank)
    return Result(sentence(text), keys, len(groups), breakdown=table, notes=notes)


def _groups(say: Statements, output: q.Count | q.Summary, keys: Keys) -> tuple[list[Group], list[Note]]:
    zones = next((key for key in output.keys if _splits_land(say, output, key, keys)), None)
    groups, notes = [Group((), keys)], []
    for key in (key for key in output.keys if key is not zones):
        groups = _split_by(say, key, groups)
        notes += _straddling(say, key, keys)
    if isinstance(output, q.Count):
        return [group._replace(value=len(group.keys)) for group in groups], notes
    if isinstance(zones, q.FieldValue):
        at = output.keys.index(zones)
        return [part for group in groups for part in _split_land(say, output, zones, group, at)], notes
    return _with_values(say, output, keys, groups), notes


def _split_by(say: Statements, by: q.Measure, groups: list[Group]) -> list[Group]:
    """A feature whose rows differ is in each of their groups; a street is there with just those segments."""
    workspace, keys = say.workspace, np.concatenate([group.keys for group in groups])
    parent = np.repeat(np.arange(len(groups)), [len(group.keys) for group in groups])
    by_segment = by.per_row and workspace.is_joined(keys).any() and workspace.dimensions(keys) == {1}
    if by_segment:
        owner, keys = workspace.split(keys)
        parent = parent[owner]
    own, identity, shown = by.labels(say.evaluator, keys)
    counts = (identity != "") | ~np.isin(own, own[identity != ""])  # A blank row beside a filled one adds nothing.
    members: dict[tuple[int, str], dict[int, None]] = defaultdict(dict)
    names = {"": NONE}
    own, identity, shown = own[counts], identity[counts], shown[counts]
    for above, key, one, name in zip(
        parent[own].tolist(), keys[own].tolist(), identity.tolist(), shown.tolist(), strict=True
    ):
        members[above, one][key] = None
        names.setdefault(one, name)
    _check_number(say, by, len(members), MAX_CATEGORIES)
    found = []
    for above, one in sorted(members, key=lambda pair: (pair[0], not pair[1], pair[1])):
        own_keys = np.fromiter(members[above, one], np.int64)
        found.append(Group((*groups[above].names, names[one]), workspace.joined(own_keys) if by_segment else own_keys))
    return found


def _with_values(say: Statements, output: q.Summary, keys: Keys, groups: list[Group]) -> list[Group]:
    """Most groups' totals are plain sums. Only those in which something could count twice are worked out in full."""
    measure, evaluator = output.measure, say.evaluator
    values = dict(zip(keys.tolist(), evaluator.numbers(measure, keys).tolist(), strict=True))
    extent = measure.extent(evaluator, keys) if output.statistic == "total" and measure.dimension != "share" else None
    if extent:
        covered = np.fromiter(values.values(), float) - sizes_counted_once(say.workspace, keys, extent)
        overlapping = set(keys[covered > 1e-6].tolist())

    def value(members: Keys) -> float:
        own = [values.get(key) for key in members.tolist()]
        is_plain = (
            overlapping.isdisjoint(members.tolist())
            if extent
            else len(own) == 1
            and not say.workspace.is_joined(members)[0]
            and (measure.per_row or output.statistic != "total")
        )
        return sum(cast(list[float], own)) if is_plain and None not in own else statistic(say, output, members)

    return [group._replace(value=value(group.keys)) for group in groups]


def _kept(say: Statements, output: q.Count | q.Summary, having: q.Having, groups: list[Group]) -> list[Group]:
    groups = [group for group in groups if NONE not in group.names and np.isfinite(group.value)]
    if having.op and having.value:
        values, limit, on_ground = np.array([group.value for group in groups], dtype=float), having.value.si, False
        if isinstance(output, q.Summary):
            values, limit = output.measure.comparable(say.evaluator, values, having.value)
            on_ground = output.measure.dimension in ("length", "area", "share")
        groups = [
            one for one, holds in zip(groups, compared(having.op, values, limit, on_ground), strict=True) if holds
        ]
    groups.sort(key=lambda group: group.value, reverse=having.order == "descending")
    if having.limit is None or len(groups) <= having.limit:
        return groups
    last = groups[having.limit - 1].value
    return groups[: having.limit] + [one for one in groups[having.limit :] if np.isclose(one.value, last, rtol=TIE)]


def _splits_land(say: Statements, output: q.Count | q.Summary, by: q.Measure, keys: Keys) -> bool:
    """A size by another layer's zones goes by the part in each."""
    if not (isinstance(output, q.Summary) and output.statistic == "total" and output.measure.dimension != "share"):
        return False
    if not (isinstance(by, q.FieldValue) and by.is_looked_up(say.evaluator, keys)):
        return False
    of_zones = say.evaluator.target(q.Features(layer=by.layer)).dimensions == {2}
    return of_zones and output.measure.extent(say.evaluator, keys) is not None


def _split_land(say: Statements, output: q.Summary, by: q.FieldValue, group: Group, at: int) -> Iterator[Group]:
    """The zone's name goes at `at` among the group's."""
    evaluator, workspace = say.evaluator, say.workspace
    extent = cast(Callable[[Batch], Geometries], output.measure.extent(evaluator, group.keys))
    rows = evaluator.target(q.Features(layer=by.layer)).in_rows.keys
    texts = workspace.column(workspace.layer(by.layer), by.field).shown[workspace.rows(rows)]
    members: dict[str, list[int]] = defaultdict(list)
    for key, shares in zip(group.keys.tolist(), by.shares(evaluator, group.keys), strict=True):
        for name in [*shares, *[NONE] * (sum(shares.values()) < 1 - 1e-6)]:
            members[name].append(key)
    _check_number(say, by, len(members), MAX_ZONES)

    def land(name: str, batch: Batch) -> Geometries:
        whole, zone = extent(batch), Target(workspace, rows[texts != ""] if name == NONE else rows[texts == name])
        inside = clipped(batch._replace(shapes=whole), [(zone, 0.0)])
        return shapely.difference(whole, inside) if name == NONE else inside

    for name, keys in members.items():
        if (size := float(sizes_counted_once(workspace, np.array(keys), partial(land, name)).sum())) > 0.01:
            yield Group((*group.names[:at], name, *group.names[at:]), np.array(keys), size)


def _straddling(say: Statements, by: q.Measure, keys: Keys) -> list[Note]:
    if not (isinstance(by, q.FieldValue) and by.is_looked_up(say.evaluator, keys)):
        return []
    several = keys[[len(shares) > 1 for shares in by.shares(say.evaluator, keys)]]
    text = (
        f"these lie under several values of {by.field}, and count under the one that covers most: {say.names(several)}"
    )
    return [Note("straddling", text)] * bool(len(several))


def _check_number(say: Statements, by: q.Measure, categories: int, most: int) -> None:
    if categories > most:
        raise UnclearError(f"{by.noun(say)} has {categories:,} values; group by a field with at most {most:,}.")


def _title(say: Statements, by: q.Measure) -> str:
    """A first column called `id` would pass for the features' ids."""
    title = by.field if isinstance(by, q.FieldValue) else by.noun(say)
    return f"{title} (field)" if title.lower() in ("id", "count") else title


def _first_few(parts: list[str], count: int) -> str:
    return join(parts[:NAMED_IN_TEXT] + [f"{count - NAMED_IN_TEXT:,} more"] * (count > NAMED_IN_TEXT))
