"""Builds dist/geovec_qgis-VERSION.zip: the plugin's folder, with the backend's wheel inside.

QGIS's plugin repository also wants a publisher's details, which come from the variables in PUBLISHER.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from configparser import ConfigParser
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Not "geovec", which would shadow the backend's package for anyone who has both.
FOLDER = "geovec_qgis"
MAX_BYTES = 25_000_000
PUBLISHER = {key: f"PLUGIN_{key.upper()}" for key in ("email", "repository", "tracker", "homepage")}


def stage(plugins: Path) -> Path:
    """The plugin as QGIS loads it, less the wheel."""
    folder = plugins / FOLDER
    shutil.rmtree(folder, ignore_errors=True)
    # plugin/rules is a link to the backend's, which a checkout on Windows may hold as a plain file.
    ignored = shutil.ignore_patterns("__pycache__", ".*", "rules")
    shutil.copytree(ROOT / "plugin", folder, ignore=ignored)
    shutil.copytree(ROOT / "backend/geovec/rules", folder / "rules", ignore=ignored)
    shutil.copyfile(ROOT / "backend/geovec/sample/alewife.gpkg", folder / "sample.gpkg")
    shutil.copyfile(ROOT / "backend/geovec/sample/elevation.tif", folder / "elevation.tif")
    for name in ("metadata.txt", "LICENSE"):
        shutil.copyfile(ROOT / name, folder / name)
    return folder


def version() -> str:
    metadata = ConfigParser()
    metadata.read(ROOT / "metadata.txt")
    backend = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    if metadata["general"]["version"] != backend:
        sys.exit(f"metadata.txt and pyproject.toml differ in version; set both to {backend}.")
    return backend


def add_publisher(metadata: Path) -> None:
    with metadata.open("a", encoding="utf-8") as file:
        for key, variable in PUBLISHER.items():
            if value := os.environ.get(variable):
                print(f"{key}={value.replace('%', '%%')}", file=file)  # QGIS reads it with ConfigParser.
    if missing := [variable for variable in PUBLISHER.values() if not os.environ.get(variable)]:
        print(f"The zip installs as it is. To publish it, also set {', '.join(missing)}.", file=sys.stderr)


def build(destination: Path) -> Path:
    with tempfile.TemporaryDirectory() as temporary:
        folder = stage(Path(temporary))
        add_publisher(folder / "metadata.txt")
        subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT], check=True)
        archive = Path(shutil.make_archive(str(destination / f"{FOLDER}-{version()}"), "zip", temporary, FOLDER))
    if (size := archive.stat().st_size) > MAX_BYTES:
        archive.unlink()
        sys.exit(f"The zip has {size:,} bytes and QGIS's repository takes {MAX_BYTES:,}; shrink the weights.")
    return archive


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "dist"))
