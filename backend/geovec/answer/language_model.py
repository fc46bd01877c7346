"""When the language model is asked, and how its reading joins the reader's ask-back."""

from geovec.answer.questions import QuestionReader
from geovec.query.askback import AskBack, Choice
from geovec.query.catalogue import Catalogue
from geovec.query.reader.language_model import Endpoint, NoReadingError, read_with
from geovec.query.results.description import describe
from geovec.query.schema import Query
from geovec.rules.language_model import DEFAULT_TIMEOUT

UNSURE, OTHER_LANGUAGE = "unsure", "language"
AT_ODDS = "The language model's reading was dropped, as it does not fit the question; reword it."


class LanguageModel:
    """The model called `name` at an OpenAI-compatible `url`, such as http://localhost:11434/v1."""

    def __init__(self, url: str, name: str, *, key: str = "", timeout: float = DEFAULT_TIMEOUT) -> None:
        self.endpoint = Endpoint(url, name, key, timeout)

    def reconsider(
        self, ask_back: AskBack, question: str, catalogue: Catalogue, previous: Query | None, reader: QuestionReader
    ) -> AskBack:
        """Adds its reading as a choice, or why it has none. It never gives a bare query, which would be measured."""
        if ask_back.code not in (UNSURE, OTHER_LANGUAGE):
            return ask_back
        try:
            query = read_with(self.endpoint, question, catalogue, previous)
        except NoReadingError as reason:
            return ask_back.model_copy(update={"text": f"{ask_back.text} {reason}"})
        # The checker reads only English, and has no sight of an earlier answer.
        if ask_back.code == UNSURE and not previous and reader.is_at_odds(question, query, catalogue):
            return ask_back.model_copy(update={"text": f"{ask_back.text} {AT_ODDS}"})
        reading, choices = describe(query, catalogue), ask_back.choices
        if all(choice.query != query for choice in choices):
            choices += (Choice(label=reading, query=query),)
        offer = f"The language model reads it as: {reading} Choose that only if it is what you mean."
        text = offer if ask_back.code == OTHER_LANGUAGE else f"{ask_back.text} {offer}"
        return ask_back.model_copy(update={"status": "unclear", "text": text, "choices": choices})
