#!/usr/bin/env bash
# Runs a command with QGIS 3.34 or later on its PATH: the system's if there is one, else conda-forge's, which is
# installed once. QGIS_VERSION=3.34 asks for that version from conda-forge.
set -eo pipefail
export PROJ_NETWORK=OFF

if [ -z "$QGIS_VERSION" ] && qgis=$(command -v qgis); then
    recent='from qgis.core import Qgis; raise SystemExit(Qgis.versionInt() < 33400)'
    if "$(dirname "$qgis")/python3" -c "$recent" 2>/dev/null; then
        PATH="$(dirname "$qgis"):$PATH" exec "$@"
    fi
fi

version=${QGIS_VERSION:-3.44}
prefix="${XDG_CACHE_HOME:-$HOME/.cache}/geovec-dev/qgis-$version"
if [ ! -e "$prefix/installed" ]; then
    if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "Found no QGIS 3.34 or later, and no micromamba, mamba or conda to install it with: install one of them." >&2
        exit 1
    fi
    echo "Installing QGIS $version from conda-forge in $prefix (3 GB, once)." >&2
    "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "qgis=$version" >&2
    touch "$prefix/installed"
fi

export CONDA_PREFIX="$prefix" PATH="$prefix/bin:$PATH"
for script in "$prefix"/etc/conda/activate.d/{gdal,proj4,qgis}-activate.sh; do
    source "$script"
done
export PROJ_NETWORK=OFF
exec "$@"
