"""Which encoding the user gave for which file."""

import codecs
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from geovec.errors import GeoVecError
from geovec.io.archives import DataFile


class Encodings:
    """Each of `given` is FILE=NAME, or a NAME for every file that has no other."""

    def __init__(self, given: str | Iterable[str] | None = None) -> None:
        self._by_file: dict[str, str] = {}
        for item in filter(None, [given] if isinstance(given, str) else given or ()):
            file, _, name = item.rpartition("=")
            try:
                "".encode(name)
            except (LookupError, ValueError) as error:
                raise GeoVecError(f"'{name}' is not a known encoding; give a name such as cp1252.") from error
            if self._by_file.setdefault(file, name) != name:
                raise GeoVecError("Two encodings are given for the same files; give each as --encoding FILE=NAME.")
        self._general = self._by_file.pop("", None)
        self._unused = set(self._by_file)

    def named_for(self, file: DataFile) -> str | None:
        """Find the encoding given for this file, or else for its archive, by its name or its path."""
        own = [key for key in self._by_file if key in (file.name, file.member)]
        outer = [key for key in self._by_file if key == file.path.name or Path(key).resolve() == file.path.resolve()]
        self._unused -= {*own, *outer}
        return next((self._by_file[key] for key in (*own, *outer)), None)

    def general_for(self, file: DataFile) -> str:
        """Give the encoding for a file that has no other, but refuse to garble UTF-8 with it."""
        if self._general and not codecs.lookup(self._general).name.startswith("utf-8") and _is_utf8_not_ascii(file):
            raise GeoVecError(
                f"{file.name} is in UTF-8, which --encoding {self._general} would garble; "
                f"name the file that needs it, as --encoding FILE={self._general}."
            )
        return self._general or "UTF-8"

    def check_all_used(self) -> None:
        if self._unused:
            raise GeoVecError(
                f"--encoding names {min(self._unused)}, which is not a file that is read; check the name."
            )


def _is_utf8_not_ascii(file: DataFile) -> bool:
    with file.open() as content:
        if file.suffix == ".dbf":  # Its header is binary, and bytes 8 and 9 give its length.
            content.seek(int.from_bytes(content.read(10)[8:], "little"))
        try:
            texts = codecs.iterdecode(iter(partial(content.read, 1 << 20), b""), "utf-8")
            return sum(not text.isascii() for text in texts) > 0
        except UnicodeError:
            return False
