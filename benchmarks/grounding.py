"""Questions about the picture, on real QGIS renders of the sample: python benchmarks/grounding.py [PICTURES]

They go the whole way, from the typed words to the parcel's id.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from geovec.answer import MapImage, Project
from geovec.sample import SAMPLE

HERE = Path(__file__).parent
QUESTIONS = {
    "Which parcel is under the marker?": "marked",
    "Which parcel is under the {marker} marker?": "marked",
    "Which parcel is shaded {fill}?": "picked",
}


def main(folder, count):
    command = [HERE.parent / "scripts/with-qgis.sh", "python3", HERE / "grounding_renders.py", SAMPLE, folder, count]
    renders = subprocess.check_output(command, env=os.environ | {"QT_QPA_PLATFORM": "offscreen"}, text=True)
    project, tallies = Project(SAMPLE, "parcels"), {question: Counter() for question in QUESTIONS}
    for render in map(json.loads, renders.splitlines()):
        picture = MapImage.open(render["path"], render["extent"])
        for question, truth in QUESTIONS.items():
            answer = project.ask(question.format(**render), picture=picture)
            right = "right" if answer.features == [render[truth]] else "wrong"
            tallies[question][right if answer.status == "answered" else "asked back"] += 1
    print("| question | right | asked back | wrong |\n| --- | --- | --- | --- |")
    for question, tally in tallies.items():
        print(f"| {question} | {tally['right']} | {tally['asked back']} | {tally['wrong']} |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(scratch, sys.argv[1] if sys.argv[1:] else "60")
