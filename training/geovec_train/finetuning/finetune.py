"""A fine-tuning run. Its folder becomes a checkpoint: the tuned one if it is better, and else the starting one."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from geovec.errors import GeoVecError
from geovec.files import replacing
from geovec.model import checkpoint
from geovec.model.config import Settings
from geovec.model.vlm import GeoVecVLM
from geovec.query.reader.network import weights as reader_weights
from geovec_train.data.dataset import Dataset
from geovec_train.evaluation.scores import Scores
from geovec_train.finetuning.estimate import estimate
from geovec_train.finetuning.exam import Exam, judge
from geovec_train.finetuning.ground import Ground
from geovec_train.finetuning.progress import Progress
from geovec_train.finetuning.tuning import tune
from geovec_train.fitting.fit import fit
from geovec_train.loop import Trainer
from geovec_train.pretraining.pretrain import pretrain
from geovec_train.reader.recipe import train_reader
from geovec_train.reader.training import Run
from geovec_train.recipe import Recipe, load_recipe
from geovec_train.terminal import CONSOLE

DEFAULT_MINUTES = 12.0
SCENES_A_MINUTE, HELD_OUT_SCENES_A_MINUTE = 40, 5
FIRST_EXAM_SHARE, TRAINING_SHARE = 0.2, 0.7
NEEDED_BYTES = 300_000_000
READER_FILES = reader_weights.WEIGHTS_FILE, reader_weights.DESCRIPTION_FILE


@dataclass(frozen=True)
class Request:
    """With a `recipe`, its backbone is trained from the start, and `start` is only what the result must beat."""

    out: Path
    start: Path = checkpoint.SHIPPED
    minutes: float | None = None
    examples: Path | None = None
    recipe: Recipe | None = None


class Identity(Settings):
    """An unfinished folder is resumed only for the same layer, start and budget."""

    layer: str
    start: str
    minutes: float | None


def finetune(ground: Ground, request: Request, started: float) -> Scores:
    """`started` is the monotonic time from which the budget counts. Returns the report."""
    out, work = request.out, request.out / "work"
    description = checkpoint.read_description(request.start)
    if not (request.recipe or description.model.encoder_skip):
        raise GeoVecError(f"{request.start} has no relation readers to tune; train it again with --recipe.")
    usual = _estimated_minutes(request.recipe, out) if request.recipe else DEFAULT_MINUTES
    minutes = request.minutes or usual
    _prepare_folder(out)
    trainer = Trainer(work, 0, Identity(layer=ground.checksum, start=str(request.start), minutes=request.minutes))
    progress = Progress(out / "progress.jsonl", started, minutes)
    trainer.on_step = progress.tick
    reader = _taught_reader(request, progress)

    progress.begin("Drawing scenes")
    recipe, data = request.recipe or _tuning_recipe(minutes), work / "dataset"
    ground.write(data, recipe.data, recipe.seed)
    progress.begin("Asking the starting model")
    exam = Exam(data, 60 * FIRST_EXAM_SHARE * min(minutes, DEFAULT_MINUTES), progress.tick)
    model = checkpoint.load_checkpoint(request.start)
    before = exam.sit(model)

    if request.recipe:
        progress.begin("Training from the start")
        del model
        model, description = _train_anew(
            recipe.within(TRAINING_SHARE * minutes) if request.minutes else recipe, data, out
        )
    else:
        tune(trainer, model, Dataset(data, "train"), recipe.fit, minutes, progress)
        checkpoint.set_weights(model, checkpoint.stored_weights(model))
        description.training_regions = [*description.training_regions, "a user's layer"]
    progress.begin("Asking the tuned model")
    report = judge(before, exam.sit(model))

    _copy([name for name in READER_FILES if (reader / name).exists()], reader, out)
    with replacing(out / "report.json") as draft:
        draft.write_text(json.dumps(report, indent=1), encoding="utf-8")
    if report["kept"] == "tuned":
        description.scores = report["after"]["own"]["family"]
        checkpoint.save_checkpoint(model, description, out)
    else:
        _copy([checkpoint.WEIGHTS, checkpoint.DESCRIPTION], request.start, out)
    shutil.rmtree(work)
    return report


def _prepare_folder(out: Path) -> None:
    checkpoint.refuse_existing(out)
    if out.is_dir() and any(out.iterdir()) and not (out / "work" / "settings.json").exists():
        raise GeoVecError(f"{out} holds other files; give a new or empty folder.")
    out.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(out).free < NEEDED_BYTES:
        raise GeoVecError(f"The disk of {out} is too full; free {NEEDED_BYTES // 10**6} MB or choose another folder.")


def _tuning_recipe(minutes: float) -> Recipe:
    recipe = load_recipe("default")
    sizes = {
        "scenes_per_training_region": min(3000, round(SCENES_A_MINUTE * minutes)),
        "scenes_per_held_out_region": max(4, round(HELD_OUT_SCENES_A_MINUTE * min(minutes, DEFAULT_MINUTES))),
    }
    return recipe.model_copy(update={"data": recipe.data.model_copy(update=sizes)})


def _taught_reader(request: Request, progress: Progress) -> Path:
    """The folder whose question reader, if it has one, goes with the result."""
    if not request.examples:
        return request.start
    progress.begin("Teaching the question reader")
    taught = request.out / "work" / "reader"
    shutil.rmtree(taught, ignore_errors=True)
    start = request.start if (request.start / READER_FILES[0]).exists() else None
    train_reader(taught, Run.teaching(minutes=progress.seconds / 60 / 4), start, request.examples, [])
    return taught


def _estimated_minutes(recipe: Recipe, out: Path) -> float:
    needs = estimate(recipe, out)
    if needs.memory > needs.available:
        raise GeoVecError(f"This recipe needs {needs}; use a larger GPU, or leave out --recipe and --backbone.")
    if needs.disk > needs.free_disk:
        raise GeoVecError(f"This recipe needs {needs}; free some space, or give a folder on another disk.")
    CONSOLE.print(f"The whole recipe needs {needs}.")
    return max(needs.minutes, DEFAULT_MINUTES)


def _train_anew(recipe: Recipe, data: Path, out: Path) -> tuple[GeoVecVLM, checkpoint.Description]:
    """The result stays in `trained`, kept or not, since it may have taken days."""
    work, trained = out / "work", out / "trained"
    if not (trained / checkpoint.DESCRIPTION).exists():
        pretrain(Dataset(data, "train"), recipe, work / "encoder")
        fit(data, work / "encoder", recipe, work / "model", trained)
    return checkpoint.load_checkpoint(trained), checkpoint.read_description(trained)


def _copy(names: list[str], source: Path, out: Path) -> None:
    for name in names:
        with replacing(out / name) as draft:
            shutil.copyfile(source / name, draft)
