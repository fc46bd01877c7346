"""`geovec wordings`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from geovec.answer import load_wordings, save_wordings
from geovec.cli.printing import print_wordings
from geovec.errors import GeoVecError
from geovec.rules.wordings import WordingsError

Pair = tuple[str, str] | None


def wordings(
    file: Annotated[Path, Argument(help="The JSON file for `geovec ask --wordings`. The first entry makes it.")],
    term: Annotated[Pair, Option(metavar="WORDS MEANS", help="Add or change a term of your own.")] = None,
    correct: Annotated[Pair, Option(metavar="QUESTION MEANS", help="Add or change a correction.")] = None,
    forget: Annotated[str | None, Option(metavar="WORDS", help="Remove that term or correction.")] = None,
) -> None:
    """List or change your corrections and terms."""
    taught = load_wordings(file, missing_ok=bool(term or correct))
    try:
        if forget:
            taught.forget(forget)
        if term:
            taught.define(*term)
        if correct:
            taught.correct(*correct)
    except WordingsError as error:
        raise GeoVecError(str(error)) from error
    if term or correct or forget:
        save_wordings(taught, file)
    print_wordings(taught)
