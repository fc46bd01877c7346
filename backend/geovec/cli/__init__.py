"""The `geovec` command."""

import atexit
import gc
import logging
import sys

from geovec.console import print_any_character
from geovec.errors import GeoVecError

COLLECTION_THRESHOLD = 200_000


def main() -> None:
    # Importing torch makes a million lasting objects. By default the collector walks them again and again as they
    # come, and once more at the exit, which a single question should not wait for.
    gc.set_threshold(COLLECTION_THRESHOLD)
    atexit.register(gc.freeze)
    from geovec.cli.app import app

    print_any_character()
    logging.basicConfig(format="%(message)s")
    try:
        app()
    except GeoVecError as error:
        sys.exit(str(error))
    except MemoryError:
        sys.exit("GeoVec ran out of memory; close other programs, or use a part of the data.")
