"""Changes made to a trained model, or to its input, at answering time (paper Fig. 4 and Table 10)."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch

from geovec.model.encoder.tokenizer import ARC_CHANNEL, PAPER_FEATURES, POINT_FEATURES, GeometryTokens, tokenize
from geovec.model.inputs import SceneInput, fine_footprints
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.example import Example
from geovec_train.evaluation.answering import Examined, examine
from geovec_train.evaluation.plan import Planned

IN_BOX, IN_TILE, IN_WINDOW = slice(0, 2), slice(2, 4), slice(PAPER_FEATURES, PAPER_FEATURES + 2)
# The readers divide by a parcel's radius, so a collapsed one keeps this much, in window sides.
COLLAPSED_RADIUS = 1e-3


def without_scene_reference(tokens: GeometryTokens) -> GeometryTokens:
    """-SceneRef: every parcel keeps its shape, and is moved to the window's centre."""
    features, shift = tokens.features.clone(), tokens.centre[tokens.owner]
    features[:, 0, IN_TILE] = 0
    features[..., IN_WINDOW] -= shift[:, None]
    placed = {"placement": 0 * tokens.placement, "centre": 0 * tokens.centre}
    return replace(
        tokens, features=features, start=tokens.start - shift, interior=tokens.interior - tokens.centre, **placed
    )


def without_reference_points(tokens: GeometryTokens) -> GeometryTokens:
    """-RPGeom: every reference point is collapsed to its parcel's centre. Paths and arc positions are kept."""
    features, centre = tokens.features.clone(), tokens.centre[tokens.owner]
    features[:, 0, IN_BOX], features[:, 0, IN_TILE] = 0.5, tokens.placement[tokens.owner, 2:]
    features[:, 0, ARC_CHANNEL + 1 : POINT_FEATURES] = 0
    features[..., IN_WINDOW] = centre[:, None]
    turn = 2 * torch.pi * features[:, 0, ARC_CHANNEL]
    start = centre + COLLAPSED_RADIUS * torch.stack([turn.cos(), turn.sin()], -1)
    return replace(tokens, features=features, start=start, interior=tokens.centre)


def without_hierarchy(tokens: GeometryTokens) -> GeometryTokens:
    """-HierID: no part, ring or arc position. The order of the elements and their neighbours are kept."""
    features = tokens.features.clone()
    features[:, 0, ARC_CHANNEL] = 0
    return replace(tokens, features=features, part=0 * tokens.part, ring=0 * tokens.ring)


INTERVENTIONS: dict[str, Callable[[GeometryTokens], GeometryTokens]] = {
    "-SceneRef": without_scene_reference,
    "-RPGeom": without_reference_points,
    "-HierID": without_hierarchy,
}
SWITCHES: dict[str, dict[str, object]] = {
    "interaction off": {"interaction_layers": ()},
    "skips off": {"encoder_skip": False, "picture_reader": False},
}


def under_controls(
    model: GeoVecVLM, example: Example, inputs: SceneInput, planned: Sequence[Planned]
) -> dict[str, Examined]:
    changed = {name: replace(inputs, tokens=intervene(inputs.tokens)) for name, intervene in INTERVENTIONS.items()}
    results = {"geometry shuffled": examine(model, example, _shuffled(model, inputs), planned)}
    # The shuffled model is scored against the footprints that the letters had.
    results["geometry shuffled"] = replace(
        results["geometry shuffled"], footprints=inputs.footprints[: inputs.lettered]
    )
    results |= {name: examine(model, example, each, planned) for name, each in changed.items()}
    config = model.config
    try:
        for name, settings in SWITCHES.items():
            model.config = config.model_copy(update=settings)
            results[name] = examine(model, example, inputs, planned)
    finally:
        model.config = config
    return results


def _shuffled(model: GeoVecVLM, inputs: SceneInput) -> SceneInput:
    """The letters are dealt out afresh among the selected parcels, by a uniform draw."""
    scene = inputs.source
    dealt = torch.randperm(scene.selected, generator=torch.Generator().manual_seed(len(inputs.tokens.owner))).tolist()
    order = [*dealt, *range(scene.selected, len(scene.parcels))]
    scene = replace(scene, parcels=tuple(scene.parcels[index] for index in order))
    tokens = tokenize(scene, model.config.encoder).to(model.device)
    footprints, fine = inputs.footprints[order[: tokens.parcels]], fine_footprints(scene).to(model.device)
    return replace(inputs, source=scene, tokens=tokens, footprints=footprints, fine_footprints=fine)
