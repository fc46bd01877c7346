"""The roles. Their values are stored in projects and in files of corrections, so they never change."""

from enum import Enum


class _Role(str, Enum):
    def __str__(self) -> str:
        return self.value


class LayerRole(_Role):
    PARCELS = "parcels"
    STREETS = "streets"
    RAIL = "rail"
    WATER = "water"  # Open water: rivers, lakes and the sea.
    WETLANDS = "wetlands"
    FLOOD = "flood"
    ZONING = "zoning"
    BUILDINGS = "buildings"
    SCHOOLS = "schools"
    STATIONS = "stations"
    PARKS = "parks"
    DISTRICTS = "districts"  # Wards, neighbourhoods, census blocks.
    PUBLIC_PLACES = "public_places"  # Libraries, hospitals, trails.
    ELEVATION = "elevation"
    SLOPE = "slope"
    RECORDS = "records"  # A table with no geometry.
    PRIVATE = "private"  # People, their homes and their dealings: customers, address points, permits.
    OTHER = "other"


class FieldRole(_Role):
    PARCEL_ID = "parcel_id"
    BLOCK = "block"
    LOT = "lot"
    SITE_ADDRESS = "site_address"
    HOUSE_NUMBER = "house_number"
    SITE_STREET = "site_street"
    SITE_UNIT = "site_unit"
    SITE_CITY = "site_city"
    SITE_POSTCODE = "site_postcode"
    MAIL_ADDRESS = "mail_address"
    MAIL_CITY = "mail_city"
    MAIL_STATE = "mail_state"
    MAIL_POSTCODE = "mail_postcode"
    OWNER = "owner"
    CONTACT = "contact"  # A phone number or an email address.
    NAME = "name"  # The feature's own name: a street's, a school's.
    NAME_SUFFIX = "name_suffix"  # St, Ave or Rd, where a street's name lacks it.
    LAND_USE = "land_use"
    ZONE = "zone"
    FLOOD_ZONE = "flood_zone"
    PARCEL_TYPE = "parcel_type"  # Tells lots from rights of way and water.
    DISTRICT = "district"
    CATEGORY = "category"  # Any other kind or class.
    YEAR_BUILT = "year_built"
    SALE_DATE = "sale_date"
    SALE_PRICE = "sale_price"
    LAND_VALUE = "land_value"
    BUILDING_VALUE = "building_value"
    TOTAL_VALUE = "total_value"
    RECORDED_AREA = "recorded_area"
    BUILDING_AREA = "building_area"
    UNITS = "units"  # Dwellings.
    STOREYS = "storeys"
    POPULATION = "population"
    ELEVATION = "elevation"
    OTHER = "other"
