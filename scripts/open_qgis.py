"""Opens QGIS in a profile of its own, with the checkout's plugin and the sample.

With --tour the profile is new and empty instead, and desktop_tour.py takes a newcomer's way through it.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from build_plugin import FOLDER, ROOT, stage, version

# Without these QGIS calls outside hosts as it starts.
SETTINGS = r"""[core]
NewsFeed\httpsfeedqgisorg\disabled=true
httpsfeedqgisorg\disabled=true
[qgis]
checkVersion=false
[app]
plugin_installer\checkOnStart=false
[plugin-manager]
automatically-check-for-updates=false
[fonts]
downloadMissingFonts=false
"""


def open_qgis(profiles: Path, script: str, environment: dict[str, str]) -> int:
    settings = profiles / "profiles/default/QGIS/QGIS3.ini"
    if not settings.exists():
        settings.parent.mkdir(parents=True)
        settings.write_text(SETTINGS)
    options = ["--profiles-path", profiles, "--noversioncheck", "--nologo", "--code", ROOT / "scripts" / script]
    return subprocess.call([ROOT / "scripts/with-qgis.sh", "qgis", *options], env=environment, cwd=ROOT)


def tour() -> int:
    (ROOT / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as home:
        environment = {name: value for name, value in os.environ.items() if name != "GEOVEC_PYTHON"}
        environment |= {"XDG_DATA_HOME": home, "GEOVEC_ZIP": str(ROOT / f"dist/{FOLDER}-{version()}.zip")}
        return open_qgis(Path(home), "desktop_tour.py", environment)


def main() -> int | str:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return "QGIS needs a screen and there is none; run this on a desktop, or under xvfb-run."
    if "--tour" in sys.argv:
        return tour()
    profiles = ROOT / "build/qgis"
    stage(profiles / "profiles/default/python/plugins")
    return open_qgis(profiles, "open_sample.py", {**os.environ, "GEOVEC_PYTHON": sys.executable})


if __name__ == "__main__":
    sys.exit(main())
