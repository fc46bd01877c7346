"""The terms in layers' and fields' names, as English, French, Spanish, Portuguese and German spell them."""

from __future__ import annotations

import re
from functools import lru_cache

from ..words import plain_words

HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
DBF_NAME_LENGTH = 10
UNKNOWN = "?"

# Each key is the term, or terms, that its spellings stand for. A spelling has no accents.
SPELLINGS = {
    # Parcels and their ids
    "parcel": """parcel par parc prcl pcl property prop parcelle parcela parzelle flurstuck flurstueck flst predio
        predial imovel finca inmueble perceel cadastre cadastral cadastrale catastro catastral cadastro kataster
        liegenschaft taxlot""",
    "id": "id ident identifier identifiant identificador key uid ref reference referencia kennzeichen kennz chave",
    "parcel id": """apn pin pid ain bbl sbl ssl tmk tms gpin strap folio idu uprn parno refcat rc inscricao matricula
        sql npn chip egrid upi acct account roll printkey""",
    "number": "number numb num no nbr nr nb numero nummer nro n count cnt anzahl qty",
    "block": "block blk ilot manzana mza quadra quarteirao flur section seccion secao",
    "lot": "lot lote plot",
    "map": "map sheet",
    # Addresses and people
    "address": """address addr addrs adr add addres adresse direccion domicilio endereco morada anschrift
        lagebezeichnung""",
    "site": "site situs sit physical phys phy loc location lage ubicacion",
    "mail": "mail pstl mailing mailg billing postal correspondence correspondencia correspondance",
    "street": """street str st stname road rd roadway highway hwy rue voie voirie route calle via vial carretera rua
        logradouro rodovia estrada strasse strassen centerline centreline""",
    "house": "house hse hs haus civic",
    "unit": "unit apt suite",
    "city": "city town muni municipality commune ville ciudad municipio cidade stadt ort gemeinde",
    "state": "state province country",
    "postcode": "zip postcode cp cep plz postleitzahl",
    "owner": """owner own ownr ownership owned taxpayer grantee grantor deedholder landowner landlord proprietor buyer
        seller proprietaire proprio ddenom propietario dueno titular proprietario dono contribuinte eigentumer
        eigentuemer besitzer inhaber""",
    "person": """person people customer client cliente kunde kunden tenant locataire inquilino mieter occupant applicant
        resident patient student pupil eleve alumno aluno schuler employee staff member donor voter subscriber user
        contact household abutter neighbor neighbour surname firstname lastname prenom apellido sobrenome vorname
        nachname birth dob ssn""",
    "dealing": "permit complaint violation incident lien foreclosure mortgage claim inspection meter invoice",
    "phone": """phone ph tel telephone telefono telefone telefon mobile cell fax portable movil celular handy email
        courriel correo""",
    "name": "name nme nam nm nom nombre nome label toponyme",
    # Categories
    "type": """type typ kind category cat class cls classification subtype subty nature categorie classe tipo clase
        categoria art klasse""",
    "code": "code cd cod codigo desc descr descrip description dsc descripcion descricao libelle lib bezeichnung",
    "use": """use luse usage luc lu uc usg utilisation occupation affectation destination culture uso destino cultivo
        cultura ocupacao nutzung""",
    "land": "land lnd terrain sol foncier fonciere suelo terreno tierra solo terra boden grund grundstuck grundstueck",
    "zone": "zone zon zona",
    "zoning": """zoning zoned zng zonage plu zonificacion zoneamento bauzone baugebiet bebauungsplan widmung
        nutzungsplan""",
    "overlay": "overlay",
    "district": """district dist distr ward precinct prct neighborhood neighbourhood nhood nbhd nbh borough boro tract
        quartier lieudit arrondissement distrito barrio comuna bairro freguesia bezirk stadtteil ortsteil gemarkung""",
    "historic": "historic hist heritage",
    "flood": """flood fld flooding floodplain floodway sfha nfhl fema inondation inondable ppri inundacion inundable
        inundacao inundavel cheia enchente hochwasser uberschwemmung ueberschwemmung""",
    "polygon": "poly polygon feature",
    "right_of_way": "row",
    "style": "style",
    "soil": "soil",
    "line": "line ligne linea linha linie",
    # Amounts and dates
    "year": "year yr annee an ano anio jahr",
    "date": "date dt dte fecha data datum",
    "built": "built blt constructed constr const construction construccion construcao",
    "year built": "yb ayb yearbuilt baujahr jannat antiguedad",
    "sale": """sale sal sold sl ls lsale transfer xfer convey conveyance acquired acquisition purchase purchased purch
        vente mutation venta venda verkauf kauf""",
    "price": "price prc amount amt consideration considr prix precio preco preis",
    "value": "value val valu valuation worth valeur valor avaluo wert",
    "assessed": """emv assessed assess assessment assd asd assmt asmt av appraised appraisal appr market mkt fmv just
        taxable venal venale fiscal verkehrs""",
    "total": "total tot ttl totale gesamt",
    "building": """building bldg bld bldng structure footprint improvement improv impr imprv imp bati batiment batie
        edificio edificacion construida construido edificacao edificada gebaude gebaeude""",
    "area": "area size surface surf superficie sup contenance supf flache flaeche",
    "area acre": "acre acreage ac",
    "area ha": "ha hectare hectarea",
    "area ft2": "sqft sf sqfeet",
    "area m2": "sqm qm",
    "floor": "living lvg liv gross finished fin heated habitable wohn plancher floor flr",
    "building area": "gla gba gfa sfla",
    "dwelling": "dwelling units du logement vivienda moradia wohnung wohnungen wohneinheiten",
    "residential": "residential res resid",
    "storey": "story stories storey etage niveau piso planta andar andares pavimento geschoss geschosse",
    "population": "population pop inhabitant habitant habitante poblacion populacao einwohner bevolkerung",
    "elevation": """elevation elev altitude contour dem dtm lidar topography mnt altitud altimetria elevacion elevacao
        hohe hoehe hohenlinien dgm""",
    "slope": "slope gradient steepness pente pendiente declive declividade neigung hangneigung",
    # Other layers
    "rail": "rail railway railroad rr train tram ferree ferroviaire ferrocarril ferrovia bahn eisenbahn gleis",
    "transit": "transit subway metro underground bus",
    "station": "station stn stop gare arret estacion estaciones parada estacao estacoes bahnhof bahnhofe haltestelle",
    "water": """water waterbody waterbodies waterway watercourse hydro hydrography river stream creek brook lake pond
        canal reservoir ocean sea coast coastline shoreline eau riviere fleuve ruisseau lac hydrographie agua rio arroyo
        lago hidrografia corrego gewasser gewaesser fluss flusse bach wasser""",
    "wetland": "wetland marsh marshes swamp bog humide marais humedal humedales pantano banhado feuchtgebiet",
    "school": "school college university kindergarten ecole lycee escuela colegio escola schule",
    "park": """park parkland playground openspace greenspace recreation conservation forest jardin parque praca
        grunflache spielplatz""",
    "public_place": """library libraries hospital clinic museum landmark church churches cemetery cemeteries airport
        trail bridge fire police bibliotheque hopital mairie eglise biblioteca iglesia igreja krankenhaus kirche""",
    "census": "census",
    "utility": "main pipe sewer hydrant valve power gas pump pumping",
    # Words that change nothing
    "": """the of de des del da do dos d l la le el der fk current curr cur last latest primary full complete txt text
        gis calc calculated shape legal deed deeded recorded stated official registered reg tax actual act public
        existing county co""",
}
# Runs of words that make one term.
COMPOUNDS = {
    "e mail": "email",
    "lieux dits": "lieudit",
    "lieu dit": "lieudit",
    "sq ft": "sqft",
    "square feet": "sqft",
    "sq m": "sqm",
    "m 2": "sqm",
    "ft 2": "sqft",
    "open space": "openspace",
    "green space": "greenspace",
    "espaces verts": "greenspace",
    "zonas verdes": "greenspace",
    "areas verdes": "greenspace",
    "center line": "centerline",
    "center lines": "centerline",
    "right of way": "row",
    "rights of way": "row",
    "postal code": "postcode",
    "post code": "postcode",
    "code postal": "postcode",
    "codigo postal": "postcode",
    "first name": "firstname",
    "last name": "lastname",
    "care of": "owner",
    "deed date": "sale date",
    "deed dt": "sale date",
    "sale pr": "sale price",
    "price paid": "sale price",
    "file as name": "owner",
    "nombre de": "number",
    "voie ferree": "rail",
    "voies ferrees": "rail",
    "chemin de fer": "rail",
}
TERMS = {spelling: tuple(terms.split()) for terms, listed in SPELLINGS.items() for spelling in listed.split()}
# Inside a longer word, other spellings of one or two letters are more often chance than meant.
SHORT_PARTS = frozenset({"id", "no", "nr", "yr", "cd", "dt", "nm", "av", "sf", "lu", "st"})


def words_of(name: str) -> list[str]:
    text = f" {' '.join(plain_words(HUMP.sub(' ', name)))} "
    for compound, word in COMPOUNDS.items():
        text = text.replace(f" {compound} ", f" {word} ")
    return [word for word in text.split() if not word.isdigit()]


@lru_cache(maxsize=4096)
def terms_of(name: str) -> tuple[str, ...]:
    """The terms of a name in order, with `UNKNOWN` for each word that the glossary lacks."""
    words = words_of(name)
    found = [terms_of_word(word) for word in words]
    if found and found[-1] == (UNKNOWN,) and len(name) == DBF_NAME_LENGTH:
        found[-1] = _cut_short(words[-1])
    return tuple(term for terms in found for term in terms)


def terms_of_word(word: str) -> tuple[str, ...]:
    """Also of words written as one, as in "LANDVAL" or "Bodenwert"."""
    for spelling in (word, word.removesuffix("s"), *[word.removesuffix(end) for end in ("n", "e") if len(word) > 5]):
        if spelling in TERMS:
            return TERMS[spelling]
    splits: dict[int, list[str]] = {0: []}  # The fewest parts that make up each start of the word.
    for end in range(2, len(word) + 1):
        options = [[*parts, word[start:end]] for start, parts in splits.items() if _is_part(word[start:end])]
        if options:
            splits[end] = min(options, key=len)
    if len(word) not in splits:
        return (UNKNOWN,)
    return tuple(term for part in splits[len(word)] for term in terms_of_word(part))


def _is_part(text: str) -> bool:
    return text in SHORT_PARTS or any(len(form) > 2 and form in TERMS for form in (text, text.removesuffix("s")))


def _cut_short(start: str) -> tuple[str, ...]:
    """A shapefile cuts a field's name at ten characters."""
    meant = {terms for spelling, terms in TERMS.items() if spelling.startswith(start)}
    return meant.pop() if len(meant) == 1 else (UNKNOWN,) * (len(start) > 1)
