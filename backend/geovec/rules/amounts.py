"""How numbers and units are written, as patterns to be matched without regard to case."""

NUMBER_WORDS = """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million"""
_WORD = "|".join(NUMBER_WORDS.split())
_NUMERAL = r"(?:\d+ )?\d+/\d+|\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d*\.?\d+[½¼¾]?|[½¼¾]"
NUMBER = rf"[$£€]?(?:{_NUMERAL})(?:k\b| (?:thousand|million)\b)?|(?:(?:one|a) (?=hundred|thousand|million))?"
NUMBER += rf"(?:{_WORD})(?:[- ](?:{_WORD}|one))*\b"
# These are numbers only before a unit.
SPOKEN_NUMBER = r"half an?|(?:a |one )?(?:half|quarter)(?: of an?)?|one|an?"

_LENGTH = r"(?:kilo)?met(?:er|re)s?|km|m|ft|feet|foot|yards?|yds?|miles?|mi"
UNITS = {
    "area": rf"(?:sq\.? ?|square )(?:{_LENGTH})\b|(?:k?m|ft)[²2]|(?:acres?|ac|hectares?|ha|sf)\b",
    "length": rf"(?:{_LENGTH})\b|'",
    "share": r"%|per ?cent\b",
    "angle": r"°|degrees?\b",
    "walk": r"min(?:ute)?s?\b",
    "age": r"(?:year|month|day)s?\b",
}
AMOUNTS = {kind: rf"(?:{NUMBER}|(?:{SPOKEN_NUMBER})\b)[- ]?(?:{unit})" for kind, unit in UNITS.items()}
