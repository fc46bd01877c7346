"""One client, then eight at once, against a real server: python benchmarks/server_load.py [SECONDS]

Each client asks measured questions about the sample and checks them against its own measurement. Throughout, one more
analyst keeps the model busy.
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from geovec.answer import Workspace, measure
from geovec.geometry.reading import read_layer
from geovec.query.schema import Query
from geovec.sample import SAMPLE
from geovec.server.client import RemoteBackend

CLIENTS = 8
TOKENS = [os.urandom(16).hex() for _ in range(CLIENTS + 1)]
PARCELS = read_layer(SAMPLE, "parcels")
DISTANCE = {"kind": "distance", "to": {"source": "selection"}}
NOTICE = Query(
    subject={"where": [{"kind": "compare", "measure": DISTANCE, "op": "<=", "value": {"value": 100, "unit": "m"}}]}
)


def about(*ids):
    return Workspace([PARCELS], "parcels", [("parcels", feature) for feature in ids])


def measured_client(url, number, seconds):
    """The time of each answer."""
    backend, times, end = RemoteBackend(url, TOKENS[number]), [], time.monotonic() + seconds
    sites = [about(1 + number + CLIENTS * step) for step in range(20)]
    for site, expected in itertools.cycle([(site, measure(NOTICE, site).features) for site in sites]):
        start = time.monotonic()
        if start > end:
            break
        if backend.ask("", site, query=NOTICE).features != expected:
            raise RuntimeError("An answer was wrong or crossed.")
        times.append(time.monotonic() - start)
    return times


def model_client(url, stop, count):
    backend = RemoteBackend(url, TOKENS[-1])
    while not stop.is_set():
        first = 100 + len(count) % 400
        answer = backend.ask("Which of these is the largest?", about(first, first + 1))
        if answer.model is None:
            raise RuntimeError(answer.notes)
        count.append(first)


def main(url, server, seconds):
    stop, answered = threading.Event(), []
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        model = pool.submit(model_client, url, stop, answered)
        try:
            while not answered and not model.done():
                time.sleep(0.1)
            print("| clients | seconds | answers | median | 95th percentile | model answers | server memory |")
            print("| --- | --- | --- | --- | --- | --- | --- |")
            for clients, span in ((1, seconds / 10), (CLIENTS, seconds / 2), (CLIENTS, seconds / 2)):
                before = len(answered)
                runs = [pool.submit(measured_client, url, number, span) for number in range(clients)]
                times = [1000 * one for run in runs for one in run.result()]
                print(
                    f"| {clients} | {span:g} | {len(times)} | {statistics.median(times):.0f} ms "
                    f"| {statistics.quantiles(times, n=20)[-1]:.0f} ms | {len(answered) - before} "
                    f"| {psutil.Process(server.pid).memory_info().rss / 1e9:.2f} GB |"
                )
        finally:
            stop.set()
        model.result()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "tokens").write_text("\n".join(TOKENS))
        command = [sys.executable, "-m", "geovec", "serve", "--managed", "--port=0", f"--tokens-file={folder}/tokens"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            main(process.stdout.readline().strip(), process, float(sys.argv[1]) if len(sys.argv) > 1 else 300)
