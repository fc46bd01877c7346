"""The text around a scene and a question, as token ids. Training and answering share it."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from geovec.errors import GeoVecError
from geovec.geometry.scene import MAX_PARCELS

LETTERS = ascii_uppercase[:MAX_PARCELS]
NO_LETTER = -1
MAX_QUESTION_TOKENS = 200


@dataclass(frozen=True)
class ChatFormat:
    before_image: str
    after_image: str
    after_question: str
    before_answer: str
    end: str


class Prompter:
    def __init__(self, tokenizer: Any, chat: ChatFormat) -> None:
        self.tokenizer, self.chat = tokenizer, chat
        self.before_image = self._ids(chat.before_image)
        self.after_image = self._ids(chat.after_image)
        self.after_question = self._ids(chat.after_question)
        (self.end,) = self._ids(chat.end)
        self.letter_ids = [self.answer(letter)[0] for letter in LETTERS]

    def question(self, text: str) -> list[int]:
        # Control tokens that a user types stay text.
        ids = self.tokenizer.encode(" ".join(text.split()), add_special_tokens=False, split_special_tokens=True)
        if not 0 < len(ids) <= MAX_QUESTION_TOKENS:
            raise GeoVecError(f"The model reads questions of 1 to {MAX_QUESTION_TOKENS} tokens; ask in one sentence.")
        return ids

    def letters(self, ids: list[int]) -> list[int]:
        """Which parcel's letter each token spells. The model must learn when an "a" or an "I" is a parcel."""
        words = (self.tokenizer.decode([token]).strip().upper() for token in ids)
        return [LETTERS.find(word) if len(word) == 1 else NO_LETTER for word in words]

    def answer(self, text: str) -> list[int]:
        return [*self._ids(self.chat.before_answer + text), self.end]

    def decode(self, ids: list[int]) -> str:
        return self.tokenizer.decode(ids, skip_special_tokens=True).strip()

    def _ids(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False)
