"""Layers as real projects have them."""

import math
import sqlite3

import pytest
from plugin.project.crs import WGS84
from plugin.project.features import FeatureRef
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsGeometry,
    QgsJsonExporter,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)


@pytest.fixture
def shops(dock, ask, queries):
    return lambda field="use": sorted(ask(dock, queries.where(queries.field_is(field, "shop"))).features)


@pytest.fixture
def saved_street(project, street, tmp_path):
    path = str(tmp_path / "street.gpkg")
    options = QgsVectorFileWriter.SaveVectorOptions()
    QgsVectorFileWriter.writeAsVectorFormatV3(street, path, QgsCoordinateTransformContext(), options)
    project.removeMapLayer(street)
    return project.addMapLayer(QgsVectorLayer(path, "parcels", "ogr"))


def test_a_changed_file_is_never_answered_from_the_cache(saved_street, shops, tmp_path):
    layer = saved_street
    assert shops() == shops() == [3, 5]
    layer.setSubsetString("lot_id <> 'P-5'")
    assert shops() == [3]
    layer.setSubsetString("")
    layer.startEditing()
    layer.changeAttributeValue(1, layer.fields().indexOf("use"), "shop")
    assert shops() == [1, 3, 5]
    layer.commitChanges()
    assert shops() == [1, 3, 5]

    other_program = sqlite3.connect(tmp_path / "street.gpkg", isolation_level=None)
    other_program.execute("DELETE FROM street WHERE fid = 3")
    assert shops() == [1, 5]
    other_program.close()


def test_unsaved_features_and_silent_changes_to_a_memory_layer(dock, street, shops, select, ask, queries, box):
    assert shops() == [3, 5]
    street.dataProvider().changeAttributeValues({1: {1: "shop"}})
    assert shops() == [1, 3, 5]

    street.startEditing()
    drawn = street.getFeature(1)
    drawn.setGeometry(QgsGeometry.fromWkt(box(0, 20)))
    drawn["lot_id"] = "P-6"
    street.addFeature(drawn)
    select(dock, street, min(street.allFeatureIds()))
    assert sorted(ask(dock, queries.within(1)).features) == [1, 2]
    street.rollBack()


def test_joined_virtual_and_aliased_fields(saved_street, add_layer, shops):
    plans = add_layer("plans", [("", "P-2", "shop")], "None", ["lot:string", "use:string"])
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(plans)
    join.setJoinFieldName("lot")
    join.setTargetFieldName("lot_id")
    join.setUsingMemoryCache(False)
    saved_street.addJoin(join)
    assert shops("plans_use") == [2]
    plans.dataProvider().changeAttributeValues({1: {0: "P-4"}})
    assert shops("plans_use") == [4]

    guess = plans.fields().field("use")
    guess.setName("guess")
    saved_street.addExpressionField("if(area($geometry) > 700, 'shop', '')", guess)
    assert shops("guess") == [4, 5]
    saved_street.setFieldAlias(saved_street.fields().indexOf("use"), "Land use")
    assert shops("Land use") == [3, 5]


def test_a_selected_feature_that_is_gone(dock, street, select, ask, queries):
    select(dock, street, 1)
    street.dataProvider().deleteFeatures([1])
    assert ask(dock, queries.area()) is None
    assert "deleted" in dock.question.error.text()


def test_mixed_crss_and_a_selection_across_layers(dock, street, add_layer, ask, queries):
    wells = add_layer("parcels", [("POINT(9.0013 45.15357)",)], "Point", crs="EPSG:4326")  # In the fourth lot.
    dock.session.subject.selection.replace([FeatureRef(wells.id(), 1), FeatureRef(street.id(), 5)])
    assert ask(dock, queries.within(1)).features == [4]
    assert ask(dock, {"subject": queries.letters("A")}).features == ["parcels (2):1"]
    assert dock.results.table.geometries[FeatureRef(wells.id(), 1)].within(street.getGeometry(4))


@pytest.mark.parametrize(("crs", "scale"), [("EPSG:3857", 1 / math.cos(math.radians(70))), ("EPSG:2263", 1 / 0.3048)])
def test_the_exported_extent_reaches_far_enough_in_any_unit(dock, add_layer, select, ask, queries, crs, scale):
    x, y = (1_000_000, 11_068_715) if crs == "EPSG:3857" else (1_000_000, 200_000)
    lots = [QgsGeometry.fromWkt(f"POINT({x + metres * scale} {y})").buffer(5, 2) for metres in (0, 1950, 2050, 9000)]
    layer = add_layer("lots", [(lot.asWkt(),) for lot in lots], crs=crs)
    select(dock, layer, 1)
    assert ask(dock, queries.within(2000)).features == [2]


def test_neighbours_across_the_antimeridian(dock, add_layer, select, ask, queries):
    square = "POLYGON(({0} -16.8,{1} -16.8,{1} -16.799,{0} -16.799,{0} -16.8))".format
    layer = add_layer("lots", [(square(179.9995, 180),), (square(-180, -179.9995),)], crs="EPSG:4326")
    select(dock, layer, 1)
    assert ask(dock, queries.within(5)).features == [2]


def test_arcs_heights_and_empty_rows(dock, add_layer, select, ask, queries):
    circle = "CURVEPOLYGON ZM(CIRCULARSTRING ZM(500000 5000000 9 1,500100 5000000 9 2,500000 5000000 9 1))"
    layer = add_layer("lots", [(circle,), ("",)], "CurvePolygonZM")
    select(dock, layer, 1)
    assert ask(dock, queries.area()).value == pytest.approx(math.pi * (50 / 0.9996) ** 2, rel=1e-4)
    assert ask(dock, queries.where()).features == [1]


def test_geojson_with_a_byte_order_mark(dock, project, street, select, ask, queries, tmp_path):
    path = tmp_path / "lots.geojson"
    path.write_text(QgsJsonExporter(street, 9).exportFeatures(list(street.getFeatures())), encoding="utf-8-sig")
    project.removeMapLayer(street)
    select(dock, project.addMapLayer(QgsVectorLayer(str(path), "lots")), 4)
    assert ask(dock, queries.area()).value == pytest.approx(800, rel=1e-3)


def test_the_projects_own_datum_shift_moves_neither_point_nor_evidence(dock, project, street, ask, queries):
    shifted = "+proj=pipeline +step +inv +proj=utm +zone=32 +ellps=WGS84 +step +proj=geogoffset +dlon=3"
    context = project.transformContext()
    context.addCoordinateOperation(street.crs(), WGS84, f"{shifted} +step +proj=unitconvert +xy_in=rad +xy_out=deg")
    project.setTransformContext(context)
    spot = street.getGeometry(3).centroid().asPoint()  # The shift, of 65 m, would take it out of its lot.
    dock.subject.point_tool.clicked.emit(QgsCoordinateTransform(street.crs(), WGS84, project).transform(spot))
    assert ask(dock, queries.where(queries.near({"source": "point"}, 2))).features == [3]
    assert dock.session.subject.overlay.bands[-1].asGeometry().boundingBox().center().distance(spot) < 0.1


def test_a_context_layer_without_a_crs_matters_only_when_it_is_used(dock, street, add_layer, ask, queries):
    add_layer("wells", [("POINT(1 1)",)], "Point").setCrs(QgsCoordinateReferenceSystem())
    assert ask(dock, queries.where()).status == "answered"
    assert ask(dock, queries.where(queries.near({"layer": "wells"}, 5))) is None
    assert "'wells' has no CRS" in dock.question.error.text()


def test_a_layer_removed_mid_question(qtbot, dock, project, saved_street, select, ask, queries):
    select(dock, saved_street, 1, 2)
    dock.session.ask("Which is larger?", queries.largest())
    qtbot.wait(1)
    project.removeMapLayer(saved_street)
    assert ask(dock, None).features == [2]
    dock.session.ask_again(dock.history.cards[0].record)
    assert "left the project" in dock.question.error.text()


def test_a_file_that_qgis_cannot_read_is_named_and_never_stood_in_for(dock, project, add_layer, box, ask, tmp_path):
    (tmp_path / "lots.geojson").write_text('{"type": "FeatureCollection", "features": [{"type": "Fea')
    broken = project.addMapLayer(QgsVectorLayer(str(tmp_path / "lots.geojson"), "lots"))
    assert ask(dock, "How many parcels are there?") is None
    assert "cannot read the layer 'lots'" in dock.question.error.text()

    dock.session.state.parcels = broken.id()
    add_layer("zones", [(box(0, 0),)])
    assert ask(dock, "How many parcels are there?") is None


def test_a_collection_is_measured_by_its_polygons(dock, street, add_layer, box, ask, queries):
    mixed = f"GEOMETRYCOLLECTION({box(0, 50)},{box(30, 50)},POINT(500000 5000100))"
    add_layer("odd rows", [(mixed,)], "GeometryCollection").selectByIds([1])
    assert ask(dock, queries.area()).value == pytest.approx(800, rel=1e-3)
