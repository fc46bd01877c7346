"""Files of questions, one JSON object a line, each with the data that it is about."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from geovec.answer import Project
from geovec.errors import GeoVecError
from geovec.query.catalogue import Catalogue


class Case(BaseModel):
    """The keys are `geovec ask`'s options, with paths relative to the file. `means` is a plainer wording.

    One line's `catalogue` serves all the lines that name no `data`, for a server, which has no files.
    """

    question: str
    means: str | None = None
    data: str | None = None
    layer: str | None = None
    context: tuple[str, ...] = Field(default=(), alias="with")
    crs: str | None = None
    select: list[int | str] = []
    catalogue: Catalogue | None = None


def _catalogue(folder: Path, cases: list[Case]) -> Catalogue:
    """One catalogue for cases about the same data. It has no layers when they name no usable data."""
    first = cases[0]
    given = (case.catalogue for case in cases if case.catalogue)
    catalogue = next(given, Catalogue(parcels="parcels", layers=[]))
    if first.data:
        with suppress(GeoVecError):  # A question about unusable data still has a wording.
            project = Project(
                folder / first.data, first.layer, [folder / path for path in first.context], crs=first.crs
            )
            catalogue = project.workspace().catalogue(" ".join(case.question for case in cases))
    selected = max(4, len(catalogue.selection), *(len(case.select) for case in cases))
    return catalogue.model_copy(update={"selection": [catalogue.parcels] * selected, "has_point": True})


def read_cases(path: Path) -> Iterator[tuple[Case, Catalogue]]:
    try:
        cases = [Case.model_validate_json(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    except (OSError, UnicodeError, ValidationError) as error:
        raise GeoVecError(f'Cannot read {path}: give it one {{"question": …}} object a line, in UTF-8.') from error
    by_data = defaultdict(list)
    for case in cases:
        by_data[case.data, case.layer, case.context, case.crs].append(case)
    for group in by_data.values():
        catalogue = _catalogue(path.parent, group)
        yield from ((case, catalogue) for case in group)
