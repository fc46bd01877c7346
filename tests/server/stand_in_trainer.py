"""Plays `geovec_train finetune`: it stops with its checkpoint half written, until the test says how to end."""

import json
import os
import shutil
import signal
import sys
import time
from pathlib import Path

control = Path(os.environ["STAND_IN_CONTROL"])
data, options = Path(sys.argv[2]), dict(zip(sys.argv[3::2], sys.argv[4::2], strict=True))
out = Path(options["--out"])
shutil.copytree(data.parent, control / "given", dirs_exist_ok=True)
(control / "run.json").write_text(json.dumps({"pid": os.getpid(), **options}))

(out / "work").mkdir(parents=True)
(out / "weights.safetensors").write_bytes(bytes(int(os.environ.get("STAND_IN_BYTES", 100))))
steps = [{"stage": "Tuning", "share": n / 4000, "seconds_left": 90, "loss": 1 / n} for n in range(1, 2001)]
steps.append({"stage": "Saving", "share": 0.9, "seconds_left": 70, "loss": None})
(out / "progress.jsonl").write_text("".join(json.dumps(step) + "\n" for step in steps) + '{"stage": "Tor')

while not (endings := list(control.glob("end-*"))):
    time.sleep(0.02)
endings[0].unlink()
if endings[0].name == "end-killed":
    os.kill(os.getpid(), signal.SIGKILL)
if endings[0].name == "end-refusing":
    sys.exit(f"A line of the log.\n{data} has too few polygons; give 200.")

scores = {"questions": 10, "accuracy": 0.5, "family": {"area": 0.5}}
both = {"own": scores, "original": scores}
(out / "report.json").write_text(json.dumps({"kept": "tuned", "summary": "Better.", "before": both, "after": both}))
(out / "checkpoint.json").write_text("{}")
