"""The words that a reader is trained on."""

from collections import Counter
from collections.abc import Iterable

from geovec.query.reader.mentions.quantities import QUANTITY_WORDS
from geovec.query.reader.mentions.words import Speller, name_words
from geovec.query.reader.network.pieces import Splitter
from geovec_train.reader.corpus.files import Place
from geovec_train.reader.noise import PADDING
from geovec_train.reader.templates import Templates

LEAST_PLACES = 3  # A word that fewer places use may be a slip, or the name of something there.


def lexicon_of(templates: Templates, places: Iterable[Place] = ()) -> list[str]:
    counts = Counter(
        word
        for place in places
        for word in dict.fromkeys(word for one in place.questions for word in name_words(one.text) if word.isalpha())
    )
    written = [word for word, count in counts.most_common() if count >= LEAST_PLACES]
    return list(dict.fromkeys([*QUANTITY_WORDS, *templates.lexicon, *PADDING.split(), *written]))


def speller_of(templates: Templates, places: Iterable[Place], splitter: Splitter) -> Speller:
    return Speller(lexicon_of(templates, places), splitter.vocabulary)
