import numpy as np
import pytest
import shapely

from geovec.errors import GeoVecError
from geovec_train.data.dataset import Dataset, build_dataset
from geovec_train.data.labels import NESTINGS
from geovec_train.recipe import RECIPES, load_recipe


def test_regions_keep_to_their_split(dataset_folder):
    for split, region, scenes in (("train", "ash", 24), ("validation", "birch", 4), ("test", "cedar", 4)):
        dataset = Dataset(dataset_folder, split)
        assert [dataset[index].region for index in range(len(dataset))] == [region] * scenes


def test_the_share_of_ambiguous_directions_is_that_of_the_margins(dataset_folder):
    shares = Dataset(dataset_folder, "train").manifest.ambiguous_shares("train")
    assert shares["direction"] == pytest.approx(6 / 45, abs=0.13)
    assert shares["direction"] > shares["parcel_topology"] == 0


def test_an_interrupted_build_ends_as_a_whole_one(tmp_path, towns, dataset_folder, tiny_recipe):
    (tmp_path / "cedar.jsonl").mkdir()
    with pytest.raises(GeoVecError, match="cannot write"):
        build_dataset(towns, tmp_path, tiny_recipe().data, seed=0)
    (tmp_path / "cedar.jsonl").rmdir()
    finished = (tmp_path / "ash.jsonl").stat().st_mtime_ns
    build_dataset(towns, tmp_path, tiny_recipe().data, seed=0)
    assert (tmp_path / "ash.jsonl").stat().st_mtime_ns == finished
    assert all((tmp_path / path.name).read_bytes() == path.read_bytes() for path in dataset_folder.glob("*.json*"))
    with pytest.raises(GeoVecError, match="another recipe"):
        build_dataset(towns, tmp_path, tiny_recipe().data, seed=1)


def test_the_same_ground_in_two_splits_is_refused(tmp_path, write_town, tiny_recipe):
    write_town(tmp_path / "ash.gpkg", 400_000)
    write_town(tmp_path / "cedar.gpkg", 400_100)
    with pytest.raises(GeoVecError, match=r"ash \(train\) and cedar \(test\) cover the same ground"):
        build_dataset(tmp_path, tmp_path / "out", tiny_recipe().data, seed=0)


@pytest.mark.parametrize(
    ("name", "layers"), [("{}.shp", ("fr_elm_Level4", "fr_elm_Level3")), ("fr_elm.fgb", ("lots",))]
)
def test_level_files_and_a_flat_layer_both_give_nested_pairs(tmp_path, write_town, tiny_recipe, name, layers):
    write_town(tmp_path / name, 400_000, layers)
    build_dataset(tmp_path, tmp_path / "out", tiny_recipe().data, seed=0)
    dataset = Dataset(tmp_path / "out", "train")
    nested = [
        (example.scene.parcels[inner], example.scene.parcels[outer])
        for example in map(dataset.__getitem__, range(len(dataset)))
        for inner, outer in np.argwhere(example.labels.nesting == NESTINGS.index("inside"))
    ]
    assert dataset.regions == ["fr_elm"]
    assert nested
    assert all(shapely.covers(outer.buffer(0.1), inner) for inner, outer in nested)


def test_a_recipe_saved_on_windows_reads_the_same(tmp_path):
    text = (RECIPES / "default.toml").read_text()
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_recipe(str(tmp_path / "mine.toml")) == load_recipe("default")


def test_a_misspelt_setting_is_named(tmp_path):
    (tmp_path / "mine.toml").write_text((RECIPES / "default.toml").read_text() + "\n[model]\nlora_rnak = 4\n")
    with pytest.raises(GeoVecError, match=r"model\.lora_rnak"):
        load_recipe(str(tmp_path / "mine.toml"))
