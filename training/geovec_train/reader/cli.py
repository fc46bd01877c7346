"""`geovec-train reader`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(add_completion=False)


@app.callback(invoke_without_command=True)
def reader(
    out: Annotated[Path, typer.Option(help="Folder for the weights. An unfinished run there is resumed.")],
    start: Annotated[Path | None, typer.Option(help="Folder of a reader to go on from.")] = None,
    examples: Annotated[
        Path | None, typer.Option(help="Corrected questions to teach, starting from the shipped reader.")
    ] = None,
    held_out: Annotated[
        list[Path] | None, typer.Option(help="Questions whose wordings must not be trained on.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="By default 7,000, or 150 with --examples.")] = None,
    minutes: Annotated[float | None, typer.Option(min=0.01, help="End after this long, if that is sooner.")] = None,
    rate: Annotated[float | None, typer.Option(min=0, help="By default 0.0025, or 0.0003 with --examples.")] = None,
    corpus_share: Annotated[
        float | None, typer.Option(min=0, max=1, help="The share of freely written questions. By default 0.82.")
    ] = None,
    seed: int = 0,
) -> None:
    """Train the question reader on generated questions, and on an office's own."""
    from geovec_train.reader.recipe import train_reader  # These import torch, which `--help` never needs.
    from geovec_train.reader.training import Run

    usual = Run.teaching() if examples else Run(seed, steps=7000, minutes=None, rate=2.5e-3)
    run = Run(
        seed,
        steps or usual.steps,
        minutes,
        rate or usual.rate,
        usual.corpus_share if corpus_share is None else corpus_share,
    )
    train_reader(out, run, start, examples, held_out or [])
