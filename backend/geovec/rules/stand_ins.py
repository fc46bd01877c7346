"""Marks that go to a remote backend in place of private values, and are replaced in whatever comes back.

The values that a query asks for become ⟪is 0⟫, ⟪is 1⟫…, and are matched here. A cell becomes ⟪cell 7⟫, or ⟪cell 7 is 1⟫
if it matches. Equal cells share a mark only where that ties rows together, so the backend cannot
tell which parcels have the same owner.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

from .joins import join_key
from .matching import Pattern, ValueIndex
from .numbers import BLANKS, as_text
from .privacy import Json, LayerField, nodes, private_fields
from .roles import FieldRole
from .words import plain_words

MARK = re.compile(r"(?:[*…] )?⟪(is|cell|id) (\d+)[^⟪⟫]*⟫(?: [*…])?")
# A layer's own row numbers say nothing. They may have gaps, or begin past deleted rows.
SPARE_ROWS = 1000
ROW_NUMBER = re.compile(r"-?[0-9]{1,12}")
TYING_ROLES = (FieldRole.PARCEL_ID, FieldRole.NAME)


class _Asked(NamedTuple):
    value: str
    like: bool


class StandIns:
    """One exchange's marks. The `sent` fields go as they are, by the user's permission.

    `own_ids` names the layers whose ids are a field's values. Those get marks, as does any id that is too large for a
    row number, since it may be a parcel's real number. `uses` counts the marks that have been handed out.
    A `local` backend gets no marks.
    """

    def __init__(
        self, catalogue: Json, sent: Collection[LayerField] = (), own_ids: Collection[str] = (), local: bool = False
    ) -> None:
        self.uses = 0
        self._local = local
        self._parcels: str = catalogue["parcels"]
        self._selection: list[str] = catalogue.get("selection", [])
        self._private = private_fields(catalogue)
        listed = {(layer["name"], field["name"]) for layer in catalogue["layers"] for field in layer["fields"]}
        self._open = listed.difference(self._private).union(sent)
        self._joined: set[LayerField] = set()
        for table in (layer for layer in catalogue["layers"] if layer.get("join")):
            field, layer, to_field = table["join"]
            ends = {(table["name"], field), (layer, to_field)}
            # Both ends of a join go as they are, or both as marks that equal keys share.
            if ends.intersection(sent):
                self._open |= ends
            elif not ends <= self._open:
                self._open -= ends
                self._joined |= ends
        self._rows = {
            layer["name"]: layer.get("count", 0) for layer in catalogue["layers"] if layer["name"] not in own_ids
        }
        self._named: set[str] = set()
        self._asked: list[_Asked] = []
        self._asked_of: dict[LayerField, set[int]] = defaultdict(set)
        self._cells: list[str] = []
        self._shared_cells: dict[tuple[str, str, str], int] = {}
        self._ids: list[Any] = []
        self._id_numbers: dict[tuple[str, str], int] = {}

    def query(self, query: Json) -> Json:
        """The query without private values or ids."""
        self._named.update(node["field"] for node in nodes(query) if "field" in node)
        return self._concealed(query, self._layers_of(query.get("subject") or {}))

    def terms(self, terms: Sequence[Json], question: str) -> list[Json]:
        """A user's own word for private values goes only if the question has it."""
        said = {word.removesuffix("s") for word in plain_words(question)}
        kept = [term for term in terms if not self._is_private(term["layer"], term["field"])]
        return kept + [
            {**term, "values": self._standing_for(term["values"])}
            for term in terms
            if term not in kept and said >= {word.removesuffix("s") for word in plain_words(term["word"])}
        ]

    def named(self, parcels: Sequence[Json]) -> list[Json]:
        """A stored id or address can say more than the question's words for it did."""
        if self._local:
            return list(parcels)
        return [
            {**parcel, "fields": {field: self._standing_for(values) for field, values in parcel["fields"].items()}}
            for parcel in parcels
        ]

    def hides(self, layer: str, field: str) -> bool:
        return self._is_private(layer, field) or (layer, field) in self._asked_of

    def column(
        self, layer: str, field: str, values: Sequence[Any], labels: Mapping[str, str] | None = None
    ) -> Sequence[Any]:
        """Some of a field's cells as they may go. Give the query first, so that they can say what they match."""
        if not self.hides(layer, field):
            return values
        self.uses += 1
        texts = ["" if text.lower() in BLANKS else text for text in map(as_text, values)]
        index = ValueIndex(Counter(texts), labels)
        flags: dict[str, str] = defaultdict(str)
        for number in sorted(self._asked_of.get((layer, field), ())):
            value, like = self._asked[number]
            for text in index.matching(value) if like else index.equal_to(value):
                flags[text] += f" is {number}"
        role = self._private.get((layer, field), {}).get("role")
        is_key = (layer, field) in self._joined
        shared = self._shared_cells if is_key or field not in self._named or role in TYING_ROLES else None

        def mark(text: str) -> str:
            cell = ("", "", join_key(text)) if is_key else (layer, field, text)
            number = len(self._cells) if shared is None else shared.setdefault(cell, len(self._cells))
            if number == len(self._cells):
                self._cells.append(index.labels.get(text, text))
            return f"⟪cell {number}{flags.get(text, '')}⟫"

        return [text and mark(text) for text in texts]

    def feature_id(self, layer: str, feature_id: int | str) -> int | str:
        if self._local:
            return feature_id
        text = str(feature_id)
        if layer in self._rows and ROW_NUMBER.fullmatch(text) and abs(int(text)) <= 2 * self._rows[layer] + SPARE_ROWS:
            return feature_id
        self.uses += 1
        number = self._id_numbers.setdefault((layer, text), len(self._ids))
        self._ids[number : number + 1] = [feature_id]  # A query may spell as 17 what its layer spells as "17".
        return f"⟪id {number}⟫"

    def restored(self, reply: Any) -> Any:
        """Any part of a reply, with the real values in place of the marks."""
        return self._restored(reply) if self.uses else reply

    def _is_private(self, layer: str, field: str) -> bool:
        """So is a field that the catalogue lacks, which the user may have withheld."""
        return not self._local and (layer, field) not in self._open

    def _concealed(self, node: Any, layers: list[str]) -> Any:
        if isinstance(node, list):
            return [self._concealed(item, layers) for item in node]
        if not isinstance(node, dict):
            return node
        if "kind" not in node and node.keys() & {"source", "layer", "where", "ids"}:
            layers = self._layers_of(node)
        if node.get("kind") == "record":
            layers = [node["table"]]
        if node.get("kind") == "field_is":
            return self._concealed_match(node, layers)
        copy = {key: self._concealed(value, layers) for key, value in node.items()}
        return {**copy, "ids": [self.feature_id(layers[0], one) for one in node["ids"]]} if node.get("ids") else copy

    def _layers_of(self, features: Json) -> list[str]:
        if features.get("of"):
            return self._layers_of(features["of"])
        if features.get("source") == "selection":
            letters: dict[str, str] = dict(zip(ascii_uppercase, self._selection))
            named = [letters.get(letter, self._parcels) for letter in features.get("letters") or ()]
            return list(dict.fromkeys(named or self._selection or [self._parcels]))
        return [features.get("layer") or self._parcels]

    def _concealed_match(self, node: Json, layers: list[str]) -> Json:
        if not any(self._is_private(layer, node["field"]) for layer in layers):
            return node
        numbers = [self._number(value, bool(node.get("like"))) for value in node["values"]]
        for layer in layers:
            self._asked_of[layer, node["field"]].update(numbers)
        term = node.get("term") and f"⟪is {self._number(node['term'], False)}⟫"
        return {**node, "values": [f"* ⟪is {number}⟫ *" for number in numbers], "like": True, "term": term}

    def _standing_for(self, values: Sequence[str]) -> list[str]:
        return [f"* ⟪is {self._number(value, False)}⟫ *" for value in values]

    def _number(self, value: str, like: bool) -> int:
        self.uses += 1
        self._asked.append(_Asked(value, like))
        return len(self._asked) - 1

    def _restored(self, part: Any) -> Any:
        if isinstance(part, str):
            return self._restored_text(part) if "⟪" in part else part
        if isinstance(part, list):
            return [self._restored(item) for item in part]
        if not isinstance(part, dict):
            return part
        copy = {self._restored(key): self._restored(value) for key, value in part.items()}
        if part.get("kind") == "field_is":
            meant = [self._meant(MARK.fullmatch(value)) for value in part["values"]]
            like = any(one.like if isinstance(one, _Asked) else part.get("like") for one in meant)
            copy["like"] = like or None
        return copy

    def _restored_text(self, text: str) -> Any:
        def shown(mark: re.Match[str]) -> str:
            meant = self._meant(mark)
            if isinstance(meant, _Asked):
                return Pattern.parse(meant.value).shown() if meant.like else meant.value
            return mark[0] if meant is None else str(meant)

        meant = self._meant(MARK.fullmatch(text))
        return MARK.sub(shown, text) if meant is None else meant.value if isinstance(meant, _Asked) else meant

    def _meant(self, mark: re.Match[str] | None) -> Any:
        """None for anything but one of this exchange's marks."""
        if mark is None:
            return None
        kept: dict[str, list[Any]] = {"is": self._asked, "cell": self._cells, "id": self._ids}
        return next(iter(kept[mark[1]][int(mark[2]) : int(mark[2]) + 1]), None)
