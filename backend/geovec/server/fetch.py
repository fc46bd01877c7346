"""Downloads for the plugin's set-up: `python -m geovec.server.fetch reader|backbone`."""

import sys

from geovec.errors import GeoVecError
from geovec.model.download import fetch_backbone
from geovec.query.reader import Reader

if __name__ == "__main__":
    try:
        Reader.load() if sys.argv[1] == "reader" else fetch_backbone()
    except GeoVecError as error:
        sys.exit(str(error))
