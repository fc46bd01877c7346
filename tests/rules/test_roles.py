"""Roles, on the names that assessors and cadastres usually give."""

import pytest

from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo
from geovec.rules.roles import FieldFacts, FieldRole, LayerRole, infer_roles, layer_role, right_of_way

PARCEL_FIELDS = {
    "parcel_id": "PIN PARCELID MAP_PAR_ID LOC_ID BBL ParcelNo TAXLOT IDU ref_catastral inscricao Flurstückskennzeichen",
    "block": "Block BLK_NO manzana quadra",
    "lot": "Lot lot_no numero lote",
    "site_address": "SITE_ADDR SITUSADDRESS PropAddr Address PHY_ADDR1 adresse dirección endereço Anschrift",
    "house_number": "ADDR_NUM HouseNo situs_num Hausnummer",
    "site_street": "FULL_STR StreetName ST_NAME nom_rue logradouro Straße",
    "site_postcode": "ZIP ZipCode code_postal PLZ",
    "mail_address": "OWN_ADDR MAILADDR1 owner_address MailingStreet adresse_proprietaire",
    "mail_city": "OWN_CITY MAIL_CITY",
    "mail_postcode": "OWN_ZIP MailZip",
    "owner": "OWNER1 OwnerName OWNERNME1 NAME TAXPAYER propriétaire proprietai propietario proprietário Eigentümer",
    "contact": "phone OWNER_TEL e_mail EMAIL teléfono",
    "land_use": "USE_CODE UseDesc LandUse LUC PROP_CLASS STATE_USE_CD uso_suelo Nutzungsart usage",
    "zone": "ZONING ZoneDist1 zone_code zonage zoneamento",
    "flood_zone": "FLD_ZONE FloodZone zone_inondable",
    "parcel_type": "POLY_TYPE TYPE",
    "district": "Borough NBHD SchoolDist barrio",
    "category": "STYLE BldgClass",
    "year_built": "YEAR_BUILT YrBlt ACT_YR_BLT annee_construction año_construcción Baujahr",
    "sale_date": "LS_DATE SALEDT last_sale_date date_vente fecha_venta Kaufdatum",
    "sale_price": "LS_PRICE SALEAMT SalePrice prix_vente Kaufpreis",
    "land_value": "LAND_VAL AssessLand LANDVALUE valor_terreno Bodenwert",
    "building_value": "BLDG_VAL IMPR_VALUE Gebäudewert",
    "total_value": "TOTAL_VAL AssessTot ASSESSED_V market_value valor_venal",
    "recorded_area": "LOT_SIZE LotArea ACRES GIS_ACRES LAND_SQFT contenance superficie Fläche",
    "building_area": "BLD_AREA RES_AREA LivingArea BLDG_SQFT area_construida Wohnfläche",
    "units": "UNITS UnitsRes NUM_UNITS nb_logements",
    "storeys": "STORIES NumFloors",
    "other": "LOT_UNITS OTHER_VAL OwnerType TOWN_ID zone_contact USER exemption_type loan_status notes A11",
}
LAYERS = {
    "streets": ("line", "roads, TRANS_Centerlines, city streets, voirie, vías, logradouros, Straßen, roads_clipped"),
    "rail": ("line", "railway, rail_lines, voies ferrées, Eisenbahn"),
    "water": ("polygon", "water, water bodies, Mill River, cours d'eau, ríos, Gewässer"),
    "flood": ("polygon", "flood_100yr, FEMA floodplain, zones inondables, Hochwasser"),
    "zoning": ("polygon", "zoning, zones, Zoning Districts, zonage, zoneamento"),
    "schools": ("point", "schools, public_schools, écoles, escolas, Schulen"),
    "stations": ("point", "subway_stations, bus stops, gares, Haltestellen"),
    "parks": ("polygon", "open_space, City Parks, espaces verts, parques"),
    "buildings": ("polygon", "building_footprints, bâtiments, edificios, Gebäude"),
    "districts": ("polygon", "wards, census_blocks, school districts, barrios"),
    "public_places": ("point", "libraries, fire stations, hospitals"),
    "private": ("point", "owners, customers, address_points, school students, water meters, clients, permits"),
    "other": ("line", "water mains, street trees, school lunches, layer 3"),
}


def role_of(name, sample=(), layer=LayerRole.PARCELS, alias=""):
    return infer_roles("any", "polygon", [FieldFacts(name, alias, sample)], layer).of(name)


@pytest.mark.parametrize("role", PARCEL_FIELDS)
def test_a_parcels_fields_are_known_by_their_names(role):
    names = PARCEL_FIELDS[role].split()
    assert {name: role_of(name) for name in names} == dict.fromkeys(names, role)


@pytest.mark.parametrize("role", LAYERS)
def test_layers_are_known_by_their_names(role):
    kind, names = LAYERS[role][0], LAYERS[role][1].split(", ")
    assert {name: layer_role(name, kind) for name in names} == dict.fromkeys(names, role)


def test_values_overrule_a_name():
    assert role_of("use", ["12 Elm St", "4 Oak Road"]) == FieldRole.OTHER
    assert role_of("value", ["high", "low"]) == FieldRole.OTHER
    assert role_of("value", ["$84,500", "$91,000"]) == FieldRole.TOTAL_VALUE
    assert role_of("f7", ["617-555-0100", "a@example.org"]) == FieldRole.CONTACT


def test_an_alias_speaks_for_an_opaque_name():
    assert role_of("A18", alias="Land use") == FieldRole.LAND_USE
    assert role_of("type", alias="Customer") == FieldRole.OTHER


def test_a_fields_role_depends_on_its_layer():
    assert role_of("Street", layer=LayerRole.STREETS) == FieldRole.NAME
    assert role_of("Street", layer=LayerRole.SCHOOLS) == FieldRole.SITE_STREET
    assert role_of("STATION", layer=LayerRole.STATIONS) == FieldRole.NAME
    assert role_of("code", layer=LayerRole.ZONING) == FieldRole.ZONE


def test_a_unit_comes_from_the_name():
    fields = [FieldFacts(name) for name in ("GIS_ACRES", "LotSqFt", "surface_m2", "LOT_SIZE")]
    assert infer_roles("lots", "polygon", fields).units == {"GIS_ACRES": "acre", "LotSqFt": "ft2", "surface_m2": "m2"}


def test_only_a_whole_value_marks_a_right_of_way():
    marks = {"ROW": "streets", "PRIV_ROW": "streets", "Right-of-Way": "streets", "Public road": "streets"}
    marks |= {"RAIL_ROW": "rail", "Railroad right of way": "rail", "WATER": "water"}
    marks |= dict.fromkeys(["FEE", "Row", "Row house", "Water tower", "Street retail", "Public", ""])
    assert {value: right_of_way(value) for value in marks} == marks


def test_a_catalogue_works_out_the_roles_that_it_is_not_given():
    fields = [FieldInfo(name="name"), FieldInfo(name="use", role=FieldRole.OTHER)]
    layers = [
        LayerInfo(name=name, kind=kind, fields=[field.model_copy() for field in fields])
        for name, kind in [("town", "polygon"), ("roads", "line")]
    ]
    town, roads = Catalogue(parcels="town", layers=layers).layers
    assert [town.role, *(field.role for field in town.fields)] == ["parcels", "owner", "other"]
    assert (roads.role, roads.named(FieldRole.NAME)) == ("streets", ["name"])
