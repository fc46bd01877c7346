"""The options that turn the language model on, which `geovec ask` and `geovec serve` share."""

import os
from typing import TYPE_CHECKING, Annotated

from typer import Option

from geovec.errors import GeoVecError
from geovec.rules.language_model import KEY_VARIABLE, NAME_VARIABLE, TIMEOUT_VARIABLE, URL_VARIABLE

if TYPE_CHECKING:
    from geovec.answer.language_model import LanguageModel

LanguageModelName = Annotated[
    str | None, Option(envvar=NAME_VARIABLE, metavar="NAME", help="A language model to ask when the reader is unsure.")
]
LanguageModelUrl = Annotated[
    str | None,
    Option(envvar=URL_VARIABLE, metavar="URL", help=f"Its OpenAI-compatible address. A key goes in {KEY_VARIABLE}."),
]
LanguageModelTimeout = Annotated[
    float, Option(envvar=TIMEOUT_VARIABLE, metavar="SECONDS", help="How long it may take.")
]


def chosen_language_model(name: str | None, url: str | None, timeout: float) -> "LanguageModel | None":
    """The key has no option, since other users can list a process's arguments."""
    if not (name or url):
        return None
    if not (name and url):
        raise GeoVecError(
            "A language model needs a name and an address; give --language-model and --language-model-url."
        )
    from geovec.answer.language_model import LanguageModel  # It imports torch, with the reader.

    return LanguageModel(url, name, key=os.environ.get(KEY_VARIABLE, "").strip(), timeout=timeout)
