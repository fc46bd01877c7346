"""An ask-back that helps: what was understood, the words that were not, and ways to go on that work."""

from dataclasses import replace
from itertools import groupby

from geovec.query.askback import AskBack, Choice
from geovec.query.checking import check
from geovec.query.reader.coverage import Tagged
from geovec.query.reader.mentions.mention import Mention
from geovec.query.reader.readings import Reading, Readings
from geovec.query.reader.refusals import NOT_UNDERSTOOD, left_over, refusal
from geovec.query.results.description import describe
from geovec.query.schema import Query

MAX_READINGS = 3
LEAST_OFFERED = 0.01
IN_A_DOUBTED_PHRASE = 0.15
NAMED_CAUSE = 0.3


def about_words(doubted: list[Mention], readings: list[Reading], source: Readings) -> AskBack:
    """For words that the reader has no place for. It offers the question without them."""
    phrases = _phrases(doubted, source)
    words, cause = phrases[0]
    asked = refusal(cause, words, source.names) if cause else left_over(words)
    rest = next((one.result for one in _usable(readings, source) if not _uses(one.result, phrases)), None)
    unread = tuple(phrase.text for phrase, _ in phrases)
    update: dict[str, object] = {"unread": unread}
    if isinstance(rest, Query):
        quoted = " and ".join(f'"{text}"' for text in unread)
        update["understood"] = reading = describe(rest, source.catalogue)
        update["choices"] = (*asked.choices, Choice(label=f"Leave out {quoted}: {reading}", query=rest))
    return asked.model_copy(update=update)


def between_readings(readings: list[Reading], source: Readings) -> AskBack:
    queries = {
        describe(one.result, source.catalogue): one.result
        for one in _usable(readings, source)
        if isinstance(one.result, Query) and not one.unread
    }
    choices = tuple(Choice(label=words, query=query) for words, query in queries.items())[:MAX_READINGS]
    if not choices:
        return NOT_UNDERSTOOD
    text = "Do you mean this?" if len(choices) == 1 else "Which of these do you mean?"
    return AskBack(code="unsure", text=f"I am not sure that I read that rightly. {text}", choices=choices)


def _usable(readings: list[Reading], source: Readings) -> list[Reading]:
    """Those that lead to an answer, or to a question with choices of its own."""
    return [
        one
        for one in readings
        if one.probability >= LEAST_OFFERED
        and isinstance(one.result, Query)
        and ((asked := check(one.result, source.catalogue)) is None or asked.choices)
    ]


def _uses(result: Query | AskBack, phrases: list[tuple[Mention, str | None]]) -> bool:
    terms = [term for node in result.walk() if (term := getattr(node, "term", None))]
    return any(term in phrase.text for term in terms for phrase, _ in phrases)


def _phrases(doubted: list[Mention], source: Readings) -> list[tuple[Mention, str | None]]:
    """Each doubted word grown to its phrase, with the likeliest cause where the network gives one."""

    def is_in_phrase(word: Tagged) -> bool:
        return word.doubt > IN_A_DOUBTED_PHRASE or word.mention in doubted

    phrases = []
    for _, words in groupby(source.tagged, key=is_in_phrase):
        run = list(words)
        if any(word.mention in doubted for word in run):
            run = [word for word in run if word.mention.text[-1].isalnum() or word.mention.kind] or run
            start, end, worst = run[0].mention.start, run[-1].mention.end, max(run, key=lambda word: word.doubt)
            phrase = replace(run[0].mention, text=source.text[start:end], end=end)
            phrases.append((phrase, worst.cause if worst.doubt > NAMED_CAUSE else None))
    return phrases
