import numpy as np
import pytest
import shapely
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from geovec.geometry.frame import LocalFrame
from geovec.geometry.scene import build_scene
from geovec.model.config import EncoderConfig
from geovec.model.encoder.simplify import simplify_scene
from geovec.model.encoder.tokenizer import GeometryTokens, tokenize

FRAME = LocalFrame(4.9, 45.7)


def scene_of(*selected, nearby=()):
    return build_scene(FRAME, selected, nearby, None)


def star(seed, vertices, centre=(0, 0), radius=50):
    angles = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    radii = np.random.default_rng(seed).uniform(0.3, 1, vertices) * radius
    return shapely.Polygon(centre + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]))


def test_the_papers_features_of_a_rectangle_with_a_kink():
    # The vertex at (20, 0.05) is within the tolerance, so it lives on only in its path's features.
    tokens = tokenize(scene_of(shapely.Polygon([(0, 0), (20, 0.05), (40, 0), (40, 10), (0, 10)])), EncoderConfig())
    assert tokens.features.shape == (4, 2, 22)
    corner, south_side = tokens.features[1, 0], tokens.features[0, 1]
    assert corner[:2].tolist() == [1, 0]
    # Two fifths of the way round; arriving eastward, leaving northward, a quarter turn to the left.
    assert corner[4:11].tolist() == pytest.approx([0.4, 1, 0, 0, 1, -1, 0], abs=1e-4)
    assert south_side[11:18].tolist() == pytest.approx([0.04, 0, np.log(41), np.log(41), 1, 0, 1], abs=1e-4)
    assert not corner[11:18].any()
    assert not south_side[:11].any()


def test_tile_offsets_are_from_the_parcels_h3_cell():
    tokens = tokenize(scene_of(shapely.box(0, 0, 20, 20), shapely.box(3000, 0, 3020, 20)), EncoderConfig())
    for parcel in range(2):
        assert_close(tokens.features[tokens.owner == parcel, 0, 2:4].mean(0), tokens.placement[parcel, 2:])
    assert tokens.placement[:, 2:].norm(dim=1).max() < 0.65  # a cell's radius, in km
    assert tokens.placement[0, :2].tolist() == [0, 0]
    assert 2 <= tokens.placement[1, :2].abs().max() <= 4


def test_holes_and_parts_keep_their_ids_and_close_their_own_rings(four_lots):
    tokens = tokenize(four_lots, EncoderConfig())
    assert tokens.ring[tokens.owner == 1].tolist() == [0] * 4 + [1] * 4
    assert tokens.part[tokens.owner == 2].tolist() == [0] * 4 + [1] * 4
    for ids in (tokens.owner, tokens.part, tokens.ring):
        assert torch.equal(ids[tokens.following], ids)


@pytest.mark.parametrize("turn", [lambda polygon: polygon, shapely.reverse])
def test_the_parcel_lies_to_the_left_of_every_path(four_lots, turn):
    tokens = tokenize(scene_of(*map(turn, four_lots.parcels[:4])), EncoderConfig())
    swept = (tokens.start[:, 0] * tokens.end[:, 1] - tokens.start[:, 1] * tokens.end[:, 0]) / 2
    areas = torch.zeros(4).index_add(0, tokens.owner, swept) * tokens.side**2
    assert areas.tolist() == pytest.approx([400, 1100, 400, 700], rel=1e-4)


def test_over_the_cap_neighbours_go_before_a_selected_parcel_is_simplified():
    scene = scene_of(star(0, 40), nearby=[star(seed, 40, (60, 0), 20) for seed in (1, 2)])
    roomy, tight, tighter = (simplify_scene(scene, EncoderConfig(scene_tokens=cap)) for cap in (512, 90, 40))
    assert [len(roomy), len(tight), len(tighter)] == [3, 1, 1]
    assert len(tight[0][0].kept) == len(roomy[0][0].kept)
    assert len(tighter[0][0].kept) <= 20


@settings(max_examples=25, deadline=None, derandomize=True)
@given(count=st.integers(1, 16), vertices=st.integers(3, 400), radius=st.floats(0.2, 3000), seed=st.integers(0, 99))
def test_every_selected_parcel_is_kept_within_the_cap(count, vertices, radius, seed):
    parcels = [star(seed + index, vertices, (3 * radius * index, 0), radius) for index in range(count)]
    tokens = tokenize(scene_of(*parcels), EncoderConfig())
    assert tokens.parcels == count
    assert tokens.owner.bincount().min() >= 3
    assert 2 * len(tokens.owner) <= EncoderConfig().scene_tokens
    assert tokens.features.isfinite().all()


@pytest.mark.parametrize(
    "parcel",
    [
        pytest.param(shapely.box(0, 0, 500, 0.02), id="sliver"),
        pytest.param(shapely.union_all([shapely.box(3 * i, 0, 3 * i + 1, 1) for i in range(300)]), id="300 parts"),
        pytest.param(shapely.Polygon([(0, 0), (0, 0), (9, 0), (9, 9), (9, 9), (0, 0), (0, 0)]), id="repeated vertices"),
    ],
)
def test_awkward_shapes_give_finite_features(parcel):
    tokens = tokenize(scene_of(parcel), EncoderConfig())
    assert 6 <= 2 * len(tokens.owner) <= EncoderConfig().parcel_tokens
    assert tokens.features.isfinite().all()


def test_parcels_taken_apart_join_again(four_lots):
    tokens = tokenize(four_lots, EncoderConfig())
    assert_close(vars(GeometryTokens.join([tokens.take(0, 2), tokens.take(2, 5)])), vars(tokens))
