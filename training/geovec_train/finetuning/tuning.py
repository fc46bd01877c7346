"""Going on from a checkpoint: the encoder and the relation readers first, and then the spatial states."""

from numpy.random import Generator
from torch import nn

from geovec.model.vlm import GeoVecVLM
from geovec_train.data.dataset import Dataset
from geovec_train.data.pictures import PicturedScenes, paint_varied
from geovec_train.finetuning.progress import Progress
from geovec_train.fitting.rehearsal import Rehearsal
from geovec_train.loop import Losses, Stage, Trainer
from geovec_train.pretraining.readers import encode_example, reader_losses, readers_stage
from geovec_train.recipe import FitRecipe, Schedule

# Shares of the run's time. The rest is for scenes, and for the questions before and after.
ENCODER_SHARE, READERS_SHARE, REHEARSAL_SHARE = 0.12, 0.33, 0.18
# Rehearsal's first half minute goes on reading its questions, so a shorter one would teach nothing.
SHORTEST_REHEARSAL = 1.5  # minutes
MOST_STEPS = 100_000


def tune(
    trainer: Trainer, model: GeoVecVLM, dataset: Dataset, recipe: FitRecipe, minutes: float, progress: Progress
) -> None:
    encoder, readers = model.encoder, model.readers

    def schedule(share: float, batch: int, rate: float, slow_rate: float = 0) -> Schedule:
        return Schedule(
            steps=MOST_STEPS, minutes=share * minutes, batch=batch, rate=rate, slow_rate=slow_rate, weight_decay=0
        )

    def losses(rng: Generator) -> Losses:
        example = dataset[int(rng.integers(len(dataset)))]
        return reader_losses(readers, encode_example(example, encoder, model.config.encoder))

    # The heads stay as they are, so that each hidden feature keeps the meaning that Z has learned.
    tuned = [parameter for name, parameter in readers.named_parameters() if "_head." not in name]
    progress.begin("Tuning the encoder")
    both = nn.ModuleList([encoder, readers])
    trainer.run(Stage("encoder", schedule(ENCODER_SHARE, 3, 1e-3, 1e-5), both, losses, tuned, encoder.parameters()))
    progress.begin("Tuning the relation readers")
    trainer.run(readers_stage(schedule(READERS_SHARE, 3, 1e-3), encoder, readers, tuned, dataset))

    if REHEARSAL_SHARE * minutes >= SHORTEST_REHEARSAL:
        progress.begin("Tuning the spatial states")
        small = {"rehearsal": schedule(REHEARSAL_SHARE, 1, 2e-5), "scripts_per_scene": 1}
        small |= {"donor_scenes": int(25 * minutes), "donor_pictures": int(10 * minutes)}
        scenes = PicturedScenes(dataset, dataset.sample(int(minutes * 0.75)), model, paint_varied)
        trainer.run(Rehearsal(model, scenes, recipe.model_copy(update=small)).stage())
