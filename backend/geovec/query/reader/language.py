"""Tells a question in another language, of which the reader would skip the very words that matter: "sin", "moins"."""

from dataclasses import replace
from itertools import pairwise

from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.words import fold

# Small words of French, Spanish, Portuguese, German, Italian, Dutch and Polish that English does not use.
SMALL_WORDS = """les des du une avec sans moins dans pour quel quelle quels quelles combien sont pres sur aux entre
    sin con los las del una que cual cuales cuantos cuantas quien donde menos mas hay cerca dentro para
    sem com nao quais qual quantos quantas dos das uma mais perto estao sao
    der die und mit ohne nicht welche welcher welches wie viele von vom zum zur ist sind weniger als ein eine keine
    senza quali quale quanti della delle dei sono meno entro piu
    het een zonder niet welke hoeveel zijn binnen naar
    bez ktore jaka ile jest"""
FOREIGN = frozenset(SMALL_WORDS.split()) - {"die", "com", "con", "para", "pour", "dos", "pres", "mit"}
PARTICLES = {"des", "du", "les", "los", "las", "del", "das", "der", "von", "zum", "zur", "della", "delle", "dei", "sur"}
AMBIGUOUS = frozenset(SMALL_WORDS.split()) - FOREIGN | {"de", "la", "le", "el", "en", "et", "di", "da", "est", "y"}


def is_foreign(text: str, mentions: list[Mention]) -> bool:
    """A word before a capital may start a name, as in "Des Moines" and "de la Cruz", so it takes more of those."""
    # The speller would have mended "ohne" into "one".
    mentions = [replace(one, text=fold(text[one.start : one.end])) for one in mentions]
    plain = [one for one in mentions if (one.kind < Kind.LAYER or one.odds) and one.text.isalpha()]
    if plain and sum(not one.text.isascii() for one in plain) * 2 > len(plain):
        return True
    in_names = {
        one
        for one, after in pairwise(mentions)
        if (one.text in PARTICLES and text[after.start].isupper()) or (one.start and text[one.start].isupper())
    }
    sure = sum(one.text in FOREIGN and one not in in_names for one in plain)
    return sure > 0 or 3 * sum(one.text in FOREIGN | AMBIGUOUS for one in plain) > max(len(plain), 5)
