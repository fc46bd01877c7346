"""The liberties that people take in typing: case, dropped small words, slips of the finger, padding."""

import re
from random import Random

from geovec_train.reader.templates import Segment

PADDING = """actually exactly really currently basically precisely physically roughly specifically even still then now
    here please again technically honestly simply definitely genuinely truly spatially overall possibly maybe um like"""
# Slips that make another real word, which no speller mends.
SLIPS = {"from": "form", "than": "then", "which": "witch", "border": "boarder", "borders": "boarders", "to": "too",
         "whose": "who's", "its": "it's", "are": "r", "feet": "feat", "site": "sight", "of": "off", "the": "teh",
         "with": "w/", "and": "&", "what": "wat", "is": "iz", "how": "hw", "does": "dose"}  # fmt: skip
ARTICLES = re.compile(r"\b(the|an|a)\b(?!')")
SMALL_WORDS = re.compile(r"\b(the|an|a|is|are|that|does|do|of)\b(?!')")


def misspelt(word: str, random: Random) -> str:
    if word in SLIPS and (len(word) < 4 or random.random() < 0.5):
        return SLIPS[word]
    if len(word) < 4:
        return word
    at = random.randrange(1, len(word) - 1)
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return random.choice([swapped, word[:at] + word[at + 1 :], word[:at] + word[at] + word[at:]])


def roughen(segments: list[Segment], random: Random) -> None:
    plain = [segment for segment in segments if not segment.filled and segment.tag == "used"]
    terse = random.random()
    drop_commas = random.random() < 0.1
    for segment in plain:
        if terse < 0.12:
            segment.text = (SMALL_WORDS if terse < 0.03 else ARTICLES).sub("", segment.text)
        if drop_commas:
            segment.text = segment.text.replace(",", " ")
    if plain and random.random() < 0.2:
        segment = random.choice(plain)
        words = segment.text.split(" ")
        at = random.randrange(len(words))
        if random.random() < 0.5:
            words[at] = misspelt(words[at], random)
        else:
            words.insert(at, random.choice(PADDING.split()))
        segment.text = " ".join(words)
    if random.random() < 0.2:
        for segment in segments:
            segment.text = segment.text.lower()
