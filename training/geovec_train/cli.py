"""The `geovec-train` command. Each step imports its own libraries, so that `--help` is quick."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import typer

from geovec.errors import GeoVecError
from geovec_train.reader.cli import app as reader
from geovec_train.recipe import load_recipe
from geovec_train.terminal import CONSOLE

app = typer.Typer(help="Train and evaluate GeoVec's models.", no_args_is_help=True, pretty_exceptions_enable=False)
app.add_typer(reader, name="reader")

RecipeName = Annotated[str, typer.Option("--recipe", help="A bundled recipe's name, or a TOML file.")]
DatasetFolder = Annotated[Path, typer.Argument(metavar="DATASET", help="The output of `geovec-train dataset`.")]
Out = Annotated[Path, typer.Option(help="The folder to write. Run the same command again to resume.")]


@app.command()
def dataset(
    regions: Annotated[Path, typer.Argument(help="A folder with one vector file a region.")],
    out: Out,
    recipe: RecipeName = "default",
) -> None:
    """Draw scenes from polygon layers, and label them from exact geometry."""
    from geovec_train.data.dataset import build_dataset

    settings = load_recipe(recipe)
    build_dataset(regions, out, settings.data, settings.seed)


@app.command()
def pretrain(data: DatasetFolder, out: Out, recipe: RecipeName = "default") -> None:
    """Pretrain the geometry encoder and the relation readers."""
    from geovec_train.data.dataset import Dataset
    from geovec_train.pretraining.pretrain import pretrain

    pretrain(Dataset(data, "train"), load_recipe(recipe), out)


@app.command()
def fit(
    data: DatasetFolder,
    pretrained: Annotated[Path, typer.Argument(help="The output of `geovec-train pretrain`.")],
    out: Out,
    recipe: RecipeName = "default",
) -> None:
    """Train the vision-language model, and write OUT/checkpoint."""
    from geovec_train.fitting.fit import fit

    fit(data, pretrained, load_recipe(recipe), out)


@app.command()
def evaluate(
    data: DatasetFolder,
    checkpoint: Annotated[Path | None, typer.Option(help="The shipped one, if left out.")] = None,
    split: Literal["validation", "test"] = "test",
    scenes: Annotated[int, typer.Option(min=1, help="At most this many scenes are asked about.")] = 150,
    controlled: Annotated[int, typer.Option(min=0, help="This many are asked again under each control.")] = 30,
) -> None:
    """Score generated answers on held-out regions and wordings, and print the report as JSON."""
    from geovec.model.checkpoint import SHIPPED, load_checkpoint
    from geovec_train.data.dataset import Dataset
    from geovec_train.data.pictures import PicturedScenes
    from geovec_train.evaluation import answer_scenes, report

    held_out, model = Dataset(data, split), load_checkpoint(checkpoint or SHIPPED)
    with TemporaryDirectory() as cache:
        pictured = PicturedScenes(held_out, scenes, model, vary_styles=True, cache=Path(cache))
        print(json.dumps(report(answer_scenes(model, pictured, split, controlled)), indent=1))


def main() -> None:
    try:
        app()
    except GeoVecError as error:
        CONSOLE.print(str(error))
        sys.exit(1)
