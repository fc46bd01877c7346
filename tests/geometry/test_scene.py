import numpy as np
import pytest
import shapely
from shapely.affinity import affine_transform

from geovec.errors import GeoVecError
from geovec.geometry.frame import LocalFrame
from geovec.geometry.render import PLAIN, render_scene
from geovec.geometry.scene import build_scene, scene_window

FRAME = LocalFrame(0, 0)


def test_a_scene_is_the_selection_and_then_its_nearest_neighbours():
    selected = [shapely.box(0, 0, 10, 100), shapely.box(90, 0, 100, 100)]
    strips = [shapely.box(x, 0, x + 1, 100) for x in range(50, 10, -2)]
    scene = build_scene(FRAME, selected, [shapely.Polygon(), shapely.box(500, 0, 510, 10), *strips], None)
    assert scene.parcels == (*selected, *strips[::-1][:14])


def test_seventeen_selected_are_refused():
    with pytest.raises(GeoVecError, match="1 to 16"):
        build_scene(FRAME, [shapely.box(x, 0, x + 1, 1) for x in range(17)], [], None)


def test_the_window_grows_only_for_a_point_outside_it():
    selected = [shapely.box(0, 0, 100, 40)]
    assert scene_window(selected, (105, 60)) == scene_window(selected, None)
    assert shapely.box(*scene_window(selected, (300, -200)).bounds).covers(shapely.box(0, -200, 300, 40))


def test_the_render_is_north_up_and_agrees_with_the_transform(four_lots):
    pixels = np.array(render_scene(four_lots.window, four_lots.parcels))

    def at(x, y):
        pixel = affine_transform(shapely.Point(x, y), four_lots.window.world_to_image)
        return int(pixel.y), int(pixel.x)

    assert pixels.shape == (512, 512, 3)
    assert at(45, 45) == (256, 256)
    assert at(55, 85)[0] < at(55, 55)[0]
    assert tuple(pixels[at(55, 85)]) == tuple(pixels[at(35, 15)]) == PLAIN.fills[0]
    in_the_hole, in_the_crook = pixels[at(50, 15)], pixels[at(80, 80)]
    assert tuple(in_the_hole) == tuple(in_the_crook) == PLAIN.background
