#!/usr/bin/env bash
# Runs a command with QGIS on its PATH: the system's if that is 3.34 or later, else conda-forge's (3 GB).
# QGIS_VERSION=3.34 asks for that version from conda-forge.
set -eo pipefail

recent='from qgis.core import Qgis; raise SystemExit(Qgis.versionInt() < 33400)'
if [ -z "$QGIS_VERSION" ] && qgis=$(command -v qgis) && "${qgis%/*}/python3" -c "$recent" 2>/dev/null; then
    PATH="${qgis%/*}:$PATH"
else
    CONDA_PREFIX=$("$(dirname "$0")/conda-prefix.sh" qgis "${QGIS_VERSION:-3.44}")
    export CONDA_PREFIX PATH="$CONDA_PREFIX/bin:$PATH"
    for script in "$CONDA_PREFIX"/etc/conda/activate.d/{gdal,proj4,qgis}-activate.sh; do
        source "$script"
    done
fi
PROJ_NETWORK=OFF exec "$@"
