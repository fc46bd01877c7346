"""Downloads for the plugin's set-up: `python -m geovec.server.fetch reader|backbone`."""

import sys

from geovec.errors import GeoVecError
from geovec.model.download import fetch_backbone
from geovec.query.reader.network.base import fetch_base

if __name__ == "__main__":
    try:
        {"reader": fetch_base, "backbone": fetch_backbone}[sys.argv[1]]()
    except GeoVecError as error:
        sys.exit(str(error))
