"""One client, then eight at once, against a real server.

Each client asks for notice lists on the sample, in words, and checks each against its own measurement. Two more
analysts keep the model busy, and check their answers too. It exits with 1 if any answer failed or was another's.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil

from geovec.answer import Project, measure
from geovec.errors import GeoVecError
from geovec.sample import SAMPLE
from geovec.server.client import RemoteBackend

CLIENTS, MODEL_CLIENTS, SPANS, SITES = 8, 2, 5, 20
TOKENS = [os.urandom(16).hex() for _ in range(CLIENTS + MODEL_CLIENTS)]
PROJECT = Project(SAMPLE, "parcels")


class Client:
    """Goes round sites that no other client asks about. `outcomes` holds (outcome, seconds) for each question."""

    def __init__(self, url, number):
        self.backend, self.with_model, self.outcomes = RemoteBackend(url, TOKENS[number]), number >= CLIENTS, []
        self.question = "Which of these is the largest?" if self.with_model else "Which parcels are within 100 m of A?"
        firsts = range(1 + 2 * number, 2 * len(TOKENS) * SITES, 2 * len(TOKENS))
        sites = [PROJECT.workspace([first, first + 1] if self.with_model else [first]) for first in firsts]
        query = self.backend.ask(self.question, sites[0], model=False).query
        self.sites = itertools.cycle([(site, measure(query, site).features) for site in sites])

    def ask_until(self, is_over):
        while not is_over():
            site, expected = next(self.sites)
            start = time.monotonic()
            try:
                answer = self.backend.ask(self.question, site, model=self.with_model)
                failed = answer.status != "answered" or (self.with_model and answer.model is None)
                outcome = "error" if failed else "right" if answer.features == expected else "crossed"
            except GeoVecError:
                outcome = "error"
            self.outcomes.append((outcome, time.monotonic() - start))


def run_span(pool, server, clients, model_clients, seconds):
    """Prints a row of the table."""
    before = {client: len(client.outcomes) for client in (*clients, *model_clients)}
    end = time.monotonic() + seconds
    for run in [pool.submit(client.ask_until, lambda: time.monotonic() > end) for client in clients]:
        run.result()
    measured, modelled = (
        [one for client in group for one in client.outcomes[before[client] :]] for group in (clients, model_clients)
    )
    times, counts = [1000 * taken for _, taken in measured], Counter(outcome for outcome, _ in measured + modelled)
    print(
        f"| {len(clients)} | {seconds:g} | {len(measured)} | {len(modelled) if model_clients else 'idle'} "
        f"| {counts['error']} | {counts['crossed']} | {statistics.median(times):.0f} ms | {max(times):.0f} ms "
        f"| {server.memory_info().rss / 1e9:.2f} GB |",
        flush=True,
    )


def main(url, server, seconds):
    everyone = [Client(url, number) for number in range(len(TOKENS))]
    clients, model_clients = everyone[:CLIENTS], everyone[CLIENTS:]
    model_clients[0].ask_until(lambda: model_clients[0].outcomes)  # Loads the model.
    print("| clients | seconds | measured answers | model answers | errors | crossed | median | slowest | memory |")
    print("| --- " * 9 + "|")
    over = threading.Event()
    with ThreadPoolExecutor(len(everyone)) as pool:
        run_span(pool, server, clients[:1], [], seconds / 30)
        busy = [pool.submit(client.ask_until, over.is_set) for client in model_clients]
        try:
            run_span(pool, server, clients[:1], model_clients, seconds / 15)
            for _ in range(SPANS):
                run_span(pool, server, clients, model_clients, seconds / SPANS)
        finally:
            over.set()
    for run in busy:
        run.result()
    waits = [taken for client in model_clients for _, taken in client.outcomes]
    print(f"\nA model answer took {statistics.median(waits):.1f} s at the median, with its wait for the other's.")
    return any(outcome != "right" for client in everyone for outcome, _ in client.outcomes)


@contextmanager
def serving():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tokens").write_text("\n".join(TOKENS))
        options = ["--managed", "--port=0", f"--tokens-file={folder}/tokens", f"--storage={folder}"]
        command = [sys.executable, "-m", "geovec", "serve", *options]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            yield process.stdout.readline().strip(), psutil.Process(process.pid)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5, help="How long the eight clients ask (default: 5).")
    minutes = parser.parse_args().minutes
    with serving() as (url, server):
        sys.exit(int(main(url, server, 60 * minutes)))
