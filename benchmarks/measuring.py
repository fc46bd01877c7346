"""How measuring scales with the size of the layer, and how long a cold `geovec ask` takes.

Each size runs in a process of its own, so that its peak memory is its own. Measuring uses one core, and is timed
in processor time; the command is timed by the clock.
"""

import resource
import statistics
import subprocess
import sys
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import shapely

from geovec.answer import Layer, Workspace, measure
from geovec.query import schema as q
from geovec.sample import SAMPLE

CRS = "EPSG:26986"
LOT = 30.0

NOTICE = q.Query(
    subject=q.Features(
        where=(
            q.Compare(
                measure=q.Distance(to=q.Features(source="selection")), op="<=", value=q.Quantity(value=300, unit="ft")
            ),
        )
    )
)
SCREEN = q.Query(
    subject=q.Features(
        where=(
            q.Compare(measure=q.Shape(name="area"), op=">", value=q.Quantity(value=800, unit="m2")),
            q.Compare(
                measure=q.Distance(to=q.Features(layer="schools")), op="<=", value=q.Quantity(value=400, unit="m")
            ),
            q.Not(condition=q.Related(relation="overlaps", to=q.Features(layer="flood"))),
        )
    )
)


def county(count: int) -> list[Layer]:
    """A grid of lots of varied size, with a school and a 200-vertex flood zone for every 1,000 of them."""
    random, side = np.random.default_rng(0), round(count**0.5)
    origin = np.array([180_000, 880_000])
    x, y = (np.column_stack(np.divmod(np.arange(count), side)) * LOT + origin).T
    lots = shapely.box(x, y, x + LOT, y + random.uniform(15, LOT, count))
    schools, floods = shapely.points(random.uniform(0, side * LOT, (2, count // 1000, 2)) + origin)
    return [
        Layer("lots", lots, CRS),
        Layer("schools", schools, CRS),
        Layer("flood", shapely.buffer(floods, 150, 50), CRS),
    ]


def seconds(query: q.Query, layers: list[Layer], selected: int) -> float:
    start = time.process_time()
    answer = measure(query, Workspace(layers, "lots", [("lots", selected)]))
    if not answer.features:
        raise RuntimeError(answer.text)
    return time.process_time() - start


def run(count: int) -> dict[str, float]:
    layers, middle = county(count), count // 2 + round(count**0.5) // 2
    figures = {"screen": seconds(SCREEN, layers, middle), "warm screen": seconds(SCREEN, layers, middle)}
    figures["notice"] = statistics.median(seconds(NOTICE, layers, middle + step) for step in range(21))
    return figures | {
        "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    }


def cold_command() -> float:
    """The median of three runs, each in a new process."""
    command = [sys.executable, "-m", "geovec", "ask", str(SAMPLE), "Which parcels are within 300 ft of A?"]
    run_once = partial(subprocess.run, [*command, "--select", "352", "--no-model"], check=True, capture_output=True)
    return statistics.median(timeit.repeat(run_once, repeat=3, number=1))


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        small, medium, large = pool.map(run, (10_000, 100_000, 1_000_000))
    print("| work | measured | against | ratio | target |\n| --- | --- | --- | --- | --- |")
    for work, key, other, size, target in (
        ("a notice list in 1,000,000 parcels, warm", "notice", small, "10,000", 2),
        ("a screen of 1,000,000 parcels, cold", "screen", medium, "100,000", 12),
        ("a screen of 1,000,000 parcels, warm", "warm screen", medium, "100,000", 12),
    ):
        against = f"{other[key]:.3g} s in {size}"
        print(f"| {work} | {large[key]:.3g} s | {against} | {large[key] / other[key]:.1f} | at most {target} |")
    print(f"| peak memory with 1,000,000 parcels | {large['memory']:.2f} GB | | | under 4 GB |")
    print(f"| `geovec ask --no-model` on the sample, cold | {cold_command():.1f} s | | | under 5 s |")


if __name__ == "__main__":
    main()
