"""A first answer against the same backbone given GeoJSON: python benchmarks/model_against_geojson.py

Both times leave out the vision tower, which both pay. The GeoJSON goes through the library's own forward pass, and is
given two answer tokens, as few as ours needs.
"""

import statistics
import time

import numpy as np
import shapely
import torch

from geovec.geometry.frame import LocalFrame
from geovec.geometry.render import render_scene
from geovec.geometry.scene import build_scene
from geovec.io.sources import read_layer
from geovec.model.answerer import Answerer
from geovec.model.generation import generate
from geovec.model.inputs import Question, scene_input
from geovec.sample import SAMPLE
from geovec_train.baselines.geojson import serialise

SCENES = 4
QUESTION = "Which is closer to C, A or B?"


def with_tokens(model, scene, image, vision):
    encoded = model.encode_scene(scene_input(scene, image, vision, model.config.encoder))
    output = model(encoded, [Question(QUESTION)])
    generate(model, output)
    return encoded.state.length + len(output.text.asker)


def with_geojson(model, scene, _image, vision):
    backbone, prompter = model.backbone, model.backbone.prompter
    words = prompter.tokenizer.encode(serialise(scene, model.config.encoder) + QUESTION, add_special_tokens=False)
    before, after = (
        backbone.embed(torch.tensor(ids, device=model.device))
        for ids in (prompter.before_image, [*prompter.after_image, *words, *prompter.after_question])
    )
    given = torch.cat([before, vision.tokens, after])
    states, cache = given, None
    for _ in range(2):
        passed = backbone.language(inputs_embeds=states[None].to(backbone.dtype), cache=cache, use_cache=True)
        token = backbone.model.lm_head(passed.last_hidden_state[0, -1:]).argmax(-1)
        states, cache = backbone.embed(token), passed.cache
    return len(given)


def timed(answer, *arguments):
    start = time.perf_counter()
    tokens = answer(*arguments)
    return time.perf_counter() - start, tokens


@torch.no_grad()
def main():
    model, layer = Answerer.load().model, read_layer(SAMPLE, "parcels")
    frame = LocalFrame.around(layer.geometries, layer.crs)
    parcels = frame.project(layer.geometries, layer.crs)
    print("| selected | ours, median | GeoJSON, median | times faster | input tokens, ours and GeoJSON | ratio |")
    print("| --- " * 6 + "|")
    for count in (4, 16):
        ours, theirs = [], []
        for anchor in np.random.default_rng(count).choice(900, SCENES):
            nearest = parcels[np.argsort(shapely.distance(parcels[anchor], parcels))]
            scene = build_scene(frame, list(nearest[:count]), list(nearest[count:]), None)
            image = render_scene(scene.window, list(nearest[:100]))
            arguments = model, scene, image, model.backbone.see(image)
            ours.append(timed(with_tokens, *arguments))
            theirs.append(timed(with_geojson, *arguments))
        (fast, few), (slow, many) = (map(statistics.median, zip(*each, strict=True)) for each in (ours, theirs))
        print(
            f"| {count} | {fast:.2f} s | {slow:.2f} s | {slow / fast:.1f} | {few:.0f}, {many:.0f} | {many / few:.1f} |"
        )


if __name__ == "__main__":
    main()
