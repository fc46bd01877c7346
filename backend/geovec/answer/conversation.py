"""From what the user typed to what is asked: a reply to an ask-back, or a question in the office's own words."""

from collections.abc import Sequence

from geovec.answer.reply import Answer
from geovec.answer.turn import Turn
from geovec.query.askback import Choice
from geovec.query.evaluation.workspace import FeatureId
from geovec.query.schema import Query
from geovec.rules.replies import resolve_reply
from geovec.rules.wordings import Wordings, rewrite


def next_turn(
    typed: str | Query | Choice,
    select: Sequence[FeatureId],
    point: tuple[float, float] | None,
    after: Query | Answer | None,
    wordings: Wordings,
    means: str = "",
) -> Turn | Answer:
    """An `Answer` comes back only for "never mind"."""
    ask_back = after if isinstance(after, Answer) and after.status != "answered" else None
    earlier = (ask_back and ask_back._turn) or Turn("")
    previous = earlier.previous if ask_back else after.query if isinstance(after, Answer) else after
    if ask_back and isinstance(typed, str) and not means:
        reply = resolve_reply(typed, [choice.label for choice in ask_back.choices], ask_back.blank)
        if reply and reply.choice is not None:
            typed = ask_back.choices[reply.choice]
        elif reply and reply.question:
            typed = Choice(label=typed, question=reply.question)
        elif reply:
            return _dismissed(previous)
    if isinstance(typed, Choice):
        # A choice's question has been rewritten once already, and is about the same parcels.
        asked = _chosen(typed, ask_back.ignored if ask_back else ())
        correction = earlier.correction
        if correction and isinstance(asked, str):
            correction = correction[0], asked
        return Turn(asked, select or earlier.select, point or earlier.point, previous, earlier.notes, correction)
    if isinstance(typed, Query):
        return Turn(typed, select, point, previous)
    text, notes = rewrite(typed, wordings, means)
    return Turn(text, select, point, previous, notes, (typed, means) if means else None)


def _chosen(choice: Choice, ignored: Sequence[str]) -> str | Query:
    if choice.query is None:
        return choice.question or choice.label
    return choice.query.model_copy(update={"ignored": choice.ignored or tuple(ignored)})


def _dismissed(previous: Query | None) -> Answer:
    answer = Answer(status="unclear", code="dismissed", text="That question is dropped; ask another.")
    answer._turn = Turn("", previous=previous)
    return answer
