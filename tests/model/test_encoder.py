from dataclasses import replace

import torch
from torch.testing import assert_close

from geovec.model.config import EncoderConfig
from geovec.model.encoder.scene_encoder import GeometryEncoder
from geovec.model.encoder.tokenizer import tokenize
from geovec.model.v1.skips import contrast

CONFIG = EncoderConfig(width=16, heads=2)


def test_the_object_encoder_sees_one_parcel_and_the_scene_encoder_all(four_lots):
    encoder, tokens = GeometryEncoder(CONFIG).eval(), tokenize(four_lots, CONFIG)
    first = tokens.take(0, 1)
    assert_close(encoder.objects(tokens)[:4], encoder.objects(first), atol=1e-5, rtol=1e-5)
    assert not torch.allclose(encoder(tokens)[:4], encoder(first), atol=1e-3)


def test_arc_rope_depends_on_relative_position_round_the_ring(four_lots):
    encoder, tokens = GeometryEncoder(CONFIG).eval().objects, tokenize(four_lots, CONFIG)
    features = encoder.standardise(tokens)

    def with_arc(change):
        moved = tokens.features.clone()
        moved[:, 0, 4] = change(moved[:, 0, 4])
        return encoder(replace(tokens, features=moved), features)

    assert_close(with_arc(lambda arc: (arc + 0.37) % 1), encoder(tokens), atol=1e-4, rtol=1e-4)
    assert not torch.allclose(with_arc(torch.square), encoder(tokens), atol=1e-3)


def test_2d_rope_places_parcels_relative_to_the_first(four_lots):
    encoder, tokens = GeometryEncoder(CONFIG).eval(), tokenize(four_lots, CONFIG)
    all_moved = replace(tokens, start=tokens.start + 0.2, centre=tokens.centre + 0.2)
    one_moved = replace(tokens, start=tokens.start + 0.2 * (tokens.owner == 1)[:, None])
    assert_close(encoder(all_moved), encoder(tokens), atol=1e-4, rtol=1e-4)
    assert not torch.allclose(encoder(one_moved), encoder(tokens), atol=1e-3)


def test_a_parcel_that_is_not_offered_does_not_sway_the_contrast():
    readings, offered = torch.randn(1, 4, 32), torch.tensor([[True, False, True, True]])
    swayed = readings.clone()
    swayed[0, 1] += 100
    assert_close(contrast(swayed, offered), contrast(readings, offered))
    assert not contrast(readings, offered)[0, 1].any()
