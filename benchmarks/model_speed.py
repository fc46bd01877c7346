"""The model's speed and memory through a real, warm server: python benchmarks/model_speed.py

A time runs from the question's text to the model's answer: reading, upload, measuring, rendering and generating.
"""

import os
import resource
import statistics
import subprocess
import sys
import time

import numpy as np
import shapely

from geovec.answer import Workspace
from geovec.io.sources import read_layer
from geovec.sample import SAMPLE
from geovec.server.client import RemoteBackend

SCENES = 6
FIRST, FOLLOW_UP = "Which is closer to C, A or B?", "Which of these is the largest?"
PARCELS = read_layer(SAMPLE, "parcels")


def selection(anchor, count):
    gaps = shapely.distance(PARCELS.geometries[anchor], PARCELS.geometries)
    return Workspace([PARCELS], "parcels", [("parcels", int(PARCELS.ids[row])) for row in np.argsort(gaps)[:count]])


def seconds(backend, question, workspace):
    start = time.perf_counter()
    answer = backend.ask(question, workspace)
    if answer.model is None:
        raise RuntimeError(answer.text, answer.notes)
    return time.perf_counter() - start


def main(backend):
    seconds(backend, FIRST, selection(0, 4))
    print(
        "| selected | first answer, median (slowest) | follow-up, median (slowest) | ratio |"
        + "\n"
        + "| --- " * 4
        + "|"
    )
    for count in (4, 16):
        scenes = [selection(anchor, count) for anchor in np.random.default_rng(count).choice(900, SCENES)]
        first, then = zip(
            *([seconds(backend, each, scene) for each in (FIRST, FOLLOW_UP)] for scene in scenes), strict=True
        )
        cells = (f"{statistics.median(each):.2f} s ({max(each):.2f} s) |" for each in (first, then))
        print(f"| {count} |", *cells, f"{statistics.median(then) / statistics.median(first):.2f} |")


if __name__ == "__main__":
    token = os.urandom(16).hex()
    command = [sys.executable, "-m", "geovec", "serve", "--managed", "--port=0", f"--token={token}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        main(RemoteBackend(server.stdout.readline().strip(), token))
    # Linux counts the peak in KiB, and macOS in bytes.
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"\nThe server's peak memory: {peak / 1e9:.2f} GB")
