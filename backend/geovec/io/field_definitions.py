"""The aliases and coded domains that a GeoPackage or a geodatabase gives its fields."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

import pyogrio

from geovec.rules.numbers import as_text

Labels = dict[str, str]
DRIVERS_WITH_ALIASES = ("GPKG", "OpenFileGDB", "ESRIJSON", "FlatGeobuf")
GEOPACKAGE_DOMAINS = (
    "SELECT constraint_name, value, description FROM gpkg_data_column_constraints WHERE constraint_type = 'enum'"
)


def aliases_and_labels(dataset: str, layer: str, driver: str) -> Iterator[tuple[str, str | None, Labels]]:
    """Yield each field's name, its alias if that differs, and the label of each of its codes."""
    if driver not in DRIVERS_WITH_ALIASES:
        return
    with pyogrio.raw.open_arrow(dataset, layer=layer, use_pyarrow=True) as (_, reader):
        fields = {field.name: field.metadata or {} for field in reader.schema}
    domains: dict[str, Labels] = {}
    subtypes: dict[str, Labels] = {}
    if driver == "OpenFileGDB":
        items = pyogrio.raw.read(dataset, layer="GDB_Items", columns=["Definition"], LIST_ALL_TABLES="YES")[3][0]
        domains, subtypes = geodatabase_labels(filter(None, items), layer)
    elif driver == "GPKG" and any(b"GDAL:OGR:domain_name" in metadata for metadata in fields.values()):
        domains = _geopackage_domains(dataset)
    for name, metadata in fields.items():
        alias = metadata.get(b"GDAL:OGR:alternative_name", b"").decode().strip()
        labels = domains.get(metadata.get(b"GDAL:OGR:domain_name", b"").decode()) or subtypes.get(name.lower(), {})
        yield name, alias if alias not in ("", name) else None, labels


def geodatabase_labels(definitions: Iterable[str], layer: str) -> tuple[dict[str, Labels], dict[str, Labels]]:
    """Read the coded domains by their names, and the layer's subtypes by their field's name in lower case."""
    domains, subtypes = {}, {}
    for text in definitions:
        if "<CodedValue" in text or "<SubtypeFieldName" in text:
            item = ElementTree.fromstring(text)
            if domain := item.findtext("DomainName"):
                domains[domain] = _labels(item.iter("CodedValue"), "Code", "Name")
            elif item.findtext("Name") == layer:
                field = item.findtext("SubtypeFieldName", "").lower()
                subtypes[field] = _labels(item.iter("Subtype"), "SubtypeCode", "SubtypeName")
    return domains, subtypes


def _labels(entries: Iterable[ElementTree.Element], code: str, label: str) -> Labels:
    pairs = ((as_text(entry.findtext(code)), as_text(entry.findtext(label))) for entry in entries)
    return {code: label for code, label in pairs if label}


def _geopackage_domains(dataset: str) -> dict[str, Labels]:
    domains: dict[str, Labels] = defaultdict(dict)
    tables = pyogrio.raw.read(dataset, sql="SELECT name FROM sqlite_master")[3][0]
    if "gpkg_data_column_constraints" in tables:
        for name, code, label in zip(*pyogrio.raw.read(dataset, sql=GEOPACKAGE_DOMAINS)[3], strict=True):
            if as_text(label):
                domains[name][as_text(code)] = as_text(label)
    return domains
