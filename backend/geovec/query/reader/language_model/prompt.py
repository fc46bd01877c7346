"""What the model is told. A server enforces the schema but need not show it, so it is also given in short."""

import json
from functools import cache

from geovec.query.reader.language_model.disclosure import Disclosure
from geovec.query.reader.language_model.reply_schema import definitions, referred
from geovec.rules.privacy import Json

INSTRUCTIONS = """\
Translate a question about land parcels, in any language, into a query. Reply with JSON alone: {"query": Query}.
Reply {"query": null} if any part of the question cannot be said with these types and this data. Never drop a condition.
Copy each number and unit as it is asked, and add none. The selected features are A, B, C and so on.
Use the data's own names and values. For a field that lists no values, take the question's words, with "like": true.
A named parcel is a field_is for each of its fields. Copy marks such as "* ⟪is 0⟫ *" exactly.
If the question goes on from "previous", write the whole new query.
Write keys in the order shown. A key with ? may be left out."""

_AREA = {"kind": "shape", "name": "area"}
_WETLANDS = {"kind": "related", "relation": "overlaps", "to": {"layer": "wetlands"}}
_TO_B = {"kind": "distance", "to": {"source": "selection", "letters": ["B"]}}
EXAMPLES: dict[str, Json | None] = {
    "The three biggest lots clear of the wetlands": {
        "subject": {
            "where": [{"kind": "not", "condition": _WETLANDS}],
            "rank": {"by": _AREA, "order": "descending", "limit": 3},
        },
        "output": {"kind": "list"},
    },
    "Which lots have a nice view?": None,
    "How many lots are within 80 m of B?": {
        "subject": {"where": [{"kind": "compare", "measure": _TO_B, "op": "<=", "value": {"value": 80, "unit": "m"}}]},
        "output": {"kind": "count"},
    },
}


def messages(question: str, disclosure: Disclosure) -> list[Json]:
    """What never changes comes first, so that a server can reuse its work on it."""
    asked = {"data": disclosure.data, "previous": disclosure.previous, "question": question}
    turns = [("system", f"{INSTRUCTIONS}\n\n{_types()}")]
    for example, query in EXAMPLES.items():
        turns += [("user", _compact({"question": example})), ("assistant", _compact({"query": query}))]
    turns.append(("user", _compact({key: value for key, value in asked.items() if value})))
    return [{"role": role, "content": content} for role, content in turns]


@cache
def _types() -> str:
    """Each as in TypeScript, with the first paragraph of its docstring."""
    lines = []
    for name, definition in definitions().items():
        summary = definition.get("description", "").partition("\n\n")[0].replace("\n", " ")
        lines.append(f"{name} = {_written(definition)} {summary}".strip())
    return "\n".join(lines)


def _written(part: Json) -> str:
    if "$ref" in part:
        return referred(part)
    if "properties" in part:
        keys = (
            f"{key}{'' if key in part['required'] else '?'}: {_written(one)}" for key, one in part["properties"].items()
        )
        return f"{{{', '.join(keys)}}}"
    if "anyOf" in part:
        return "|".join(map(_written, part["anyOf"]))
    if "items" in part:
        return f"[{_written(part['items'])}]"
    return "|".join(part.get("enum") or [part.get("const") or part["type"]])


def _compact(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
