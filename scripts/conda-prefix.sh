#!/usr/bin/env bash
# Prints the folder of a conda-forge package, which is installed there first if need be: conda-prefix.sh qgis 3.44
set -euo pipefail

prefix="${XDG_CACHE_HOME:-$HOME/.cache}/geovec-dev/$1-$2"
if [ ! -e "$prefix/installed" ]; then
    if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "This needs $1 $2 from conda-forge, but there is no micromamba, mamba or conda: install one of them." >&2
        exit 1
    fi
    echo "Installing $1 $2 from conda-forge in $prefix, once." >&2
    rm -rf "$prefix"
    "$conda" create --yes --prefix "$prefix" --override-channels --channel conda-forge "$1=$2" >&2
    touch "$prefix/installed"
fi
echo "$prefix"
