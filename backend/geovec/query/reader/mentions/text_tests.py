"""Tests on a field's text, such as "owner starts with Mc", whose last words are in no catalogue."""

import re
from dataclasses import replace

from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.names import Fit

FORMS = {
    r"contain(?:s|ing)?|includ(?:es?|ing)|(?:is )?like|has the (?:word|text)": "*{}*",
    r"(?:start|begin)(?:s|n?ing)? with": "{}*",
    r"end(?:s|ing)? (?:with|in)": "*{}",
}
# Unquoted, it is one word, and any after it that have a capital or a digit.
OPERAND = r"""(?:the (?:word|text|letters?) )?(?:"([^"]+)"|'([^']+)'|([^\s,;?]+(?: (?-i:[A-Z\d])[^\s,;?]*)*))"""
TESTS = {
    re.compile(rf"(?: name)?(?: that| which)?(?: does)?( not)? (?:{words}) {OPERAND}", re.IGNORECASE): form
    for words, form in FORMS.items()
}


def with_text_tests(mentions: list[Mention], text: str) -> list[Mention]:
    """Each becomes "is" and a value, as "the use is orchard" does."""
    for at, field in enumerate(mentions):
        if field.kind != Kind.TEXT_FIELD:
            continue
        for test, form in TESTS.items():
            if (found := test.match(text, field.end)) and (
                operand := (found[2] or found[3] or found[4].rstrip(".")).strip("*% ")
            ):
                referents = tuple(
                    replace(one, fit=Fit.TEST, values=(form.format(operand),)) for one in field.referents[:1]
                )
                words = [
                    Mention(Kind.WORD, word, field.start, field.end) for word in ("is", "not")[: 1 + bool(found[1])]
                ]
                value = Mention(
                    Kind.VALUE, operand, found.start(found.lastindex or 0), found.end(), referents=referents
                )
                rest = [one for one in mentions[at + 1 :] if one.start >= found.end()]
                return [*mentions[:at], *words, value, *with_text_tests(rest, text)]
    return mentions


def with_blank_tests(mentions: list[Mention]) -> list[Mention]:
    """After a field, "is empty" tests the field, though an empty lot is a vacant one."""
    plain = list(mentions)
    for at, mention in enumerate(mentions):
        before = [one for one in mentions[:at] if one.text not in ("is", "are", "not")]
        if (
            mention.text.lower() == "empty"
            and len(before) > 0
            and before[-1].kind in (Kind.TEXT_FIELD, Kind.NUMBER_FIELD)
        ):
            plain[at] = Mention(Kind.WORD, "empty", mention.start, mention.end)
    return plain
