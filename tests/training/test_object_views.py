import shapely
from torch.testing import assert_close

from geovec.geometry.frame import LocalFrame
from geovec.geometry.scene import build_scene
from geovec.model.config import EncoderConfig
from geovec.model.encoder.tokenizer import tokenize
from geovec_train.pretraining.objects import shift_start


def test_the_cyclic_view_is_the_same_rings_begun_one_vertex_later():
    shell, hole = [(0, 0), (40, 0), (50, 30), (0, 20)], [(10, 5), (10, 15), (25, 5)]

    def tokens(start):
        parcel = shapely.Polygon(shell[start:] + shell[:start], [hole[start:] + hole[:start]])
        return tokenize(build_scene(LocalFrame(0, 0), [parcel], [], None), EncoderConfig())

    assert_close(vars(shift_start(tokens(0))), vars(tokens(1)))
