"""Checks files of the corpus: `python -m geovec_train.reader.corpus.check FILE.txt…`."""

import sys
from pathlib import Path

from geovec_train.reader.corpus.labels import LabelError, read_line
from geovec_train.reader.corpus.phrases import NAMES, read_glossaries
from geovec_train.reader.corpus.places import read_catalogue

LONG = 20


def check(path: Path) -> int:
    """Prints each faulty line and the file's make-up, and returns the number of faults."""
    catalogue, good, faults = read_catalogue(path.with_suffix(".toml")), [], 0
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        try:
            good.append(read_line(line, catalogue))
        except LabelError as error:
            faults += 1
            print(f"{path.name}:{number}: {error}\n    {line}")
    long = sum(len(one.text.split()) > LONG for one in good)
    declined = sum("unknown" in one.steps for one in good)
    print(f"{path.name}: {len(good)} good, {faults} faulty, {long} over {LONG} words, {declined} declined")
    return faults


def check_names(path: Path) -> int:
    glossaries = list(read_glossaries(path))
    faults = [fault for one in glossaries for fault in one.faults]
    print(
        *faults, f"{path.name}: {len(glossaries)} places, {sum(len(one.names) for one in glossaries)} names", sep="\n"
    )
    return len(faults)


if __name__ == "__main__":
    paths = map(Path, sys.argv[1:])
    sys.exit(min(sum((check_names if path.parent.name == NAMES.name else check)(path) for path in paths), 1))
