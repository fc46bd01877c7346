"""The `geovec-train` command. Each step imports its own libraries, so that `--help` is quick."""

import sys
import time
from pathlib import Path
from typing import Annotated, Literal

import typer

from geovec.console import print_any_character
from geovec.device_option import DeviceOption
from geovec.errors import GeoVecError
from geovec_train.reader.cli import app as reader
from geovec_train.recipe import load_recipe
from geovec_train.terminal import CONSOLE

app = typer.Typer(help="Train and evaluate GeoVec's models.", no_args_is_help=True, pretty_exceptions_enable=False)
app.add_typer(reader, name="reader")

RecipeName = Annotated[str, typer.Option("--recipe", help="A bundled recipe's name, or a TOML file.")]
DatasetFolder = Annotated[Path, typer.Argument(metavar="DATASET", help="The output of `geovec-train dataset`.")]
Pretrained = Annotated[Path, typer.Argument(help="The output of `geovec-train pretrain`.")]
Start = Annotated[Path | None, typer.Option(help="The shipped one, if left out.")]
Out = Annotated[Path, typer.Option(help="The folder to write. Run the same command again to resume.")]


@app.callback()
def options(device: DeviceOption = "auto") -> None:
    """Take the options that go before the command."""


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
    """Pretrain the geometry encoder, the relation readers and the picture reader."""
    from geovec_train.backbone_choice import check_backbone
    from geovec_train.data.dataset import Dataset
    from geovec_train.pretraining.pretrain import pretrain

    training, settings = Dataset(data, "train"), load_recipe(recipe)
    check_backbone(settings)
    pretrain(training, settings, out)


@app.command()
def fit(
    data: DatasetFolder,
    pretrained: Pretrained,
    out: Out,
    recipe: RecipeName = "default",
) -> None:
    """Train the vision-language model, and write OUT/checkpoint."""
    from geovec_train.fitting.fit import fit

    fit(data, pretrained, load_recipe(recipe), out, out / "checkpoint")


@app.command()
def evaluate(
    data: DatasetFolder,
    out: Annotated[Path, typer.Option(help="The folder for report.json, report.md and the plots.")],
    checkpoint: Start = None,
    split: Literal["validation", "test"] = "test",
    scenes: Annotated[int, typer.Option(min=1, help="More are used only where these lack hard cases.")] = 110,
    questions: Annotated[int, typer.Option(min=3, help="For each family. A third are hard.")] = 300,
    controlled: Annotated[int, typer.Option(min=1, help="This many scenes are asked again under each control.")] = 20,
) -> None:
    """Score generated answers on held-out regions and wordings, with the paper's analyses."""
    from geovec.model.checkpoint import SHIPPED, load_checkpoint
    from geovec_train.data.dataset import Dataset
    from geovec_train.evaluation.evaluate import evaluate
    from geovec_train.evaluation.report import write_report

    held_out = Dataset(data, split)
    out.mkdir(parents=True, exist_ok=True)
    write_report(evaluate(load_checkpoint(checkpoint or SHIPPED), held_out, scenes, questions, controlled), out)


@app.command()
def compare(
    data: DatasetFolder,
    pretrained: Pretrained,
    out: Out,
    minutes: Annotated[float, typer.Option(min=0.01, help="Of training, for each variant.")] = 20,
    only: Annotated[list[str] | None, typer.Option(help="Run this variant alone. May be repeated.")] = None,
    training_scenes: Annotated[int, typer.Option(min=1)] = 40,
    test_scenes: Annotated[int, typer.Option(min=1)] = 24,
    questions: Annotated[int, typer.Option(min=3, help="For each family.")] = 60,
    recipe: RecipeName = "default",
) -> None:
    """Train the paper's baselines and ablations beside the full model, and print their scores."""
    from geovec_train.baselines.compare import Budget, compare

    budget = Budget(
        minutes=minutes, training_scenes=training_scenes, test_scenes=test_scenes, questions_per_family=questions
    )
    print(compare(data, pretrained, load_recipe(recipe), budget, out, only or []))


@app.command()
def finetune(
    data: Annotated[Path, typer.Argument(help="A vector file with 200 parcels or more. No labels are needed.")],
    out: Annotated[Path, typer.Option(help="A new folder, which becomes the checkpoint. An unfinished one resumes.")],
    layer: Annotated[str | None, typer.Option(help="The parcel layer, where the file has several.")] = None,
    crs: Annotated[str | None, typer.Option(help="The CRS of a file that has none.")] = None,
    minutes: Annotated[float | None, typer.Option(min=1, help="By default 12, or all that --recipe takes.")] = None,
    checkpoint: Start = None,
    examples: Annotated[Path | None, typer.Option(help="Corrected questions to teach the question reader.")] = None,
    recipe: Annotated[str | None, typer.Option(help="Train from the start, by this recipe.")] = None,
    backbone: Annotated[
        str | None, typer.Option(help="Train this backbone from the start, by default as `paper`.")
    ] = None,
) -> None:
    """Tune the model on your own parcels, and report its accuracy before and after."""
    started = time.monotonic()
    from geovec_train.finetuning.ground import Ground

    ground = Ground(data, layer, crs)
    from geovec.model.checkpoint import SHIPPED
    from geovec_train.backbone_choice import with_backbone
    from geovec_train.finetuning.finetune import Request, finetune

    anew = load_recipe(recipe or "paper") if recipe or backbone else None
    if anew and backbone:
        anew = with_backbone(anew, backbone)
    print(finetune(ground, Request(out, checkpoint or SHIPPED, minutes, examples, anew), started)["summary"])
    CONSOLE.print(f"Use it with: geovec ask … --checkpoint {out}")


def main() -> None:
    print_any_character()
    try:
        app()
    except GeoVecError as error:
        CONSOLE.print(str(error))
        sys.exit(1)
    except OSError as error:
        CONSOLE.print(f"Training cannot use its files ({error}); free some space or choose another folder.")
        sys.exit(1)
