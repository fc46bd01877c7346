"""Plays `geovec_train finetune`, which takes a minute at least. `make screenshots` runs the real one.

It waits at 40% while the file `hold` lies beside it, and then gives the shipped weights as its result.
"""

import json
import shutil
import sys
import time
from pathlib import Path

import geovec

here, data = Path(__file__).parent, Path(sys.argv[2])
out = Path(sys.argv[sys.argv.index("--out") + 1])
out.mkdir()
steps = [{"stage": "Tuning", "share": n / 10, "seconds_left": 300, "loss": 1 / n} for n in range(1, 5)]
(out / "progress.jsonl").write_text("".join(json.dumps(step) + "\n" for step in steps))
while (here / "hold").exists():
    time.sleep(0.05)
if (here / "refuse").exists():
    sys.exit("The layer has too few polygons; give 200 or more.")

before, after = ({"questions": 20, "accuracy": share, "family": {"area": share}} for share in (0.8, 0.95))
scores = {"before": {"own": before, "original": after}, "after": {"own": after, "original": after}}
(out / "report.json").write_text(json.dumps({"kept": "tuned", "summary": "It is better.", **scores}))
shutil.copytree(Path(geovec.__file__).parent / "model/shipped", out, dirs_exist_ok=True)
