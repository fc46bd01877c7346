import json

import numpy as np
import pytest
import shapely
import torch

from geovec.errors import GeoVecError
from geovec.model.config import EncoderConfig
from geovec_train.baselines import geo2vec
from geovec_train.baselines.compare import Budget, compare
from geovec_train.baselines.geojson import serialise
from geovec_train.baselines.poly2vec import FREQUENCIES, fourier_transform, poly2vec


def of_a_box(west, south, east, north):
    size, centre = np.array([east - west, north - south]), np.array([east + west, north + south]) / 2
    return size.prod() * np.sinc(FREQUENCIES * size).prod(1) * np.exp(-2j * np.pi * FREQUENCIES @ centre)


def test_poly2vec_is_the_fourier_transform_of_the_polygon():
    outer, hole, apart = (-0.5, -0.2, 0.7, 0.6), (0, 0, 0.3, 0.2), (-1, -1, -0.8, -0.6)
    polygon = shapely.box(*outer, ccw=False).difference(shapely.box(*hole)).union(shapely.box(*apart))
    np.testing.assert_allclose(
        fourier_transform(polygon), of_a_box(*outer) - of_a_box(*hole) + of_a_box(*apart), atol=1e-12
    )
    assert poly2vec([polygon]).shape == (1, 420)


def test_a_geo2vec_code_tells_where_an_unseen_polygon_lies():
    torch.manual_seed(0)
    field = geo2vec.DistanceField(of_shape=False)
    field.codes(
        [shapely.Point(place).buffer(0.25) for place in np.random.default_rng(0).uniform(-0.7, 0.7, (16, 2))], True
    )
    codes = field.codes([shapely.box(-0.7, -0.7, -0.3, -0.3), shapely.box(0.3, 0.3, 0.7, 0.7)], learn_field=False)
    distances = field(codes, torch.tensor([[-0.5, -0.5], [0.5, 0.5]]).expand(2, 2, 2))
    assert distances.diag().max() < 0.2 < 0.7 < distances.flip(0).diag().min()


def test_geojson_runs_from_the_south_west_to_three_decimals(four_lots):
    text = serialise(four_lots, EncoderConfig())
    features = json.loads(text[text.index("[") : text.rindex("]") + 1])
    assert shapely.geometry.shape(features[0]["geometry"]).bounds == (0.115, 0.115, 0.286, 0.286)
    assert (len(features), text.split()[-1]) == (5, "D=object_03.")


def test_every_variant_trains_and_is_asked_the_same_questions(
    tmp_path, dataset_folder, pretrained, tiny_recipe, monkeypatch
):
    monkeypatch.setattr(geo2vec, "FIELD_STEPS", 2)
    budget = Budget(minutes=0.001, training_scenes=2, test_scenes=2, questions_per_family=3)
    table = compare(dataset_folder, pretrained, tiny_recipe(), budget, tmp_path, [])
    scores = {path.parent.name: json.loads(path.read_bytes()) for path in tmp_path.glob("*/scores.json")}
    assert len(scores) == len(table.splitlines()) - 2 == 10
    assert len({(each["questions"], each["chance"]) for each in scores.values()}) == 1
    tokens = {name: each["row"]["input tokens"] for name, each in scores.items()}
    assert tokens["image_only"] <= tokens["pooled"] == tokens["poly2vec"] < tokens["full"] < tokens["geojson"]

    with pytest.raises(GeoVecError, match="no variant"):
        compare(dataset_folder, pretrained, tiny_recipe(), budget, tmp_path, ["geojsn"])
