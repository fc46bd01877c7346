"""Ask-backs, replies, corrections and terms in the panel."""

import json

import pytest
from plugin.backend.client import Client
from plugin.dock.question_label import locate
from plugin.project.state import ProjectState
from plugin.settings.dialog import SettingsDialog
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QTextDocument
from qgis.PyQt.QtWidgets import QApplication, QInputDialog, QLabel, QToolButton

EMAIL = "Hi <b>Sam</b>,\n\nWe need lots:\n1. used as a shop\n2. that aren't fenced & gated"
LEAVE_OUT = 'Leave out "that are not fenced and gated", and find the parcels that have use “shop”'


@pytest.fixture
def doubt(monkeypatch, queries):
    """Which words the shipped reader doubts or ignores depends on its weights, so these two readings are fixed."""
    call, shops = Client.call, queries.where(queries.field_is("use", "shop"))
    answer = {
        "status": "unclear",
        "text": "I cannot check one condition.",
        "understood": "Find parcels that have use “shop”.",
        "unread": ["that are not fenced and gated"],
        "ignored": ["Hi <b>Sam</b>,"],
        "choices": [
            {"label": "Count", "question": "How many parcels are there?"},
            {"label": LEAVE_OUT, "query": shops},
        ],
    }

    async def reading(self, method, path, body=None):
        question = body["question"] if path == "read" and not body["query"] else None
        if question == "Morning! Shops":
            return {**await call(self, method, path, {**body, "query": shops}), "ignored": ["Morning!"]}
        return {"query": None, "answer": answer} if question == EMAIL else await call(self, method, path, body)

    monkeypatch.setattr(Client, "call", reading)


@pytest.fixture
def paste(qtbot, ask):
    def paste(dock, text):
        QApplication.clipboard().setText(text)
        dock.question.input.selectAll()
        dock.question.input.paste()
        qtbot.keyClick(dock.question.input, Qt.Key.Key_Return)
        return ask(dock, None)

    return paste


@pytest.fixture
def say(monkeypatch, press, ask):
    def say(dock, means):
        monkeypatch.setattr(QInputDialog, "getMultiLineText", lambda *_: (means, True))
        press(dock.history.cards[0], "Say what I meant…")
        return ask(dock, None)

    return say


def shown(card):
    return [label.text() for label in card.findChildren(QLabel)]


def test_a_pasted_email_keeps_its_lines_and_its_unread_words_are_marked(qtbot, dock, street, doubt, paste, ask):
    low = dock.question.input.height()
    paste(dock, EMAIL)
    assert dock.question.input.height() > 2 * low - 14
    card, document = dock.history.cards[0], QTextDocument()
    document.setHtml(card.question.text())
    assert document.toPlainText() == EMAIL
    marked = [word for word in EMAIL.split() if document.find(word).charFormat().fontUnderline()]
    assert marked == ["that", "aren't", "fenced", "&", "gated"]
    assert {"Understood: Find parcels that have use “shop”.", 'Ignored as talk: "Hi <b>Sam</b>,"'} <= set(shown(card))
    assert dock.history.widget().minimumSizeHint().width() <= 320

    qtbot.mouseClick(card.findChildren(QToolButton)[1], Qt.MouseButton.LeftButton)
    assert ask(dock, None).features == [3, 5]
    assert 'Note: Ignored as talk: "Hi <b>Sam</b>,"' in shown(dock.history.cards[0])


def test_tidied_words_are_found_and_others_are_not():
    question = "Lots w/o a North-East garage, ½ acre"
    assert question[slice(*locate("without a northeast garage", question))] == "w/o a North-East garage"
    assert locate("swimming pool", question) is None


def test_shift_and_enter_begins_a_line(qtbot, dock):
    qtbot.keyClicks(dock.question.input, "a")
    qtbot.keyClick(dock.question.input, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClicks(dock.question.input, "b")
    assert (dock.question.input.text(), dock.session.busy) == ("a\nb", False)


def test_typed_replies(qtbot, dock, street, doubt, paste, select, ask):
    paste(dock, EMAIL)
    assert ask(dock, "the first one").value == 5
    assert 'Ignored as talk: "Morning!"' in ask(dock, "Morning! Shops").notes
    select(dock, street, 3)
    ask(dock, "Which parcels are near A?")
    assert sorted(ask(dock, "35 m").features) == [1, 2, 4]

    paste(dock, EMAIL)
    qtbot.keyClicks(dock.question.input, "never mind")
    qtbot.keyClick(dock.question.input, Qt.Key.Key_Return)
    assert dock.history.cards[0].record.question == "Which parcels are within 35 m of A?"
    assert (dock.question.input.text(), dock.session.busy) == ("", False)
    assert ask(dock, "only those over 700 m2").features == [4]


def test_a_correction_holds_for_other_numbers_and_can_be_passed_over(dock, street, ask, say, choose):
    assert not ask(dock, "Gimme the whoppers at 700").answered
    assert sorted(say(dock, "Which parcels are over 700 m2?").features) == [4, 5]
    dock.session.load()
    assert ask(dock, "gimme the whoppers at 900").features == [5]
    assert any('was read as "Which parcels are over 900 m2?"' in line for line in shown(dock.history.cards[0]))
    choose(dock.history.cards[0].more, "Ask as typed")
    assert not ask(dock, None).answered


def test_a_corrected_follow_up_goes_on_from_the_same_answer(dock, street, ask):
    ask(dock, "Which parcels are over 500 m2?")
    ask(dock, "only those over 900 m2")
    dock.session.correct("only those over 900 m2", "only those under 900 m2")
    assert sorted(ask(dock, None).features) == [2, 4]


def test_wordings_are_edited_exported_and_imported(dock, project, street, ask, press, save_to, until):
    dock.session.state.corrections["Any whoppers?"] = "Which parcels are over 5 m2?"
    dialog = SettingsDialog(dock.session, dock)
    terms, corrections = dialog.terms, dialog.corrections
    terms.word.setText("roomy")
    dialog.accept()
    assert "needs both" in terms.outcome.text()
    terms.means.setText("over 700 m2")
    terms.add.click()
    terms.word.setText("mercantile")
    terms.field.setField("use")
    terms.values.setCheckedItems(["shop"])
    terms.add.click()
    corrections.list.setCurrentRow(0)
    corrections.means.setPlainText("Which parcels are roomy?")
    corrections.add.click()

    examples = save_to("corrections.jsonl")
    corrections.save.click()
    until(examples.exists)
    line = json.loads(examples.read_text())
    assert (line["means"], line["catalogue"]["parcels"]) == ("Which parcels are over 700 m2?", "parcels")
    file = save_to("wordings.json")
    press(terms, "Export…")
    assert json.loads(file.read_text())["terms"][1] == {"word": "mercantile", "field": "use", "values": ["shop"]}
    for page in (terms, terms, corrections):
        page.list.setCurrentRow(0)
        page.remove.click()
    dialog.accept()
    assert ProjectState.load(project).wordings.count == 0

    dialog = SettingsDialog(dock.session, dock)
    press(dialog.corrections, "Import…")
    dialog.terms.list.setCurrentRow(1)
    dialog.accept()
    dock.session.load()
    assert sorted(ask(dock, "Any whoppers?").features) == [4, 5]
    assert ask(dock, "List all mercantile parcels that are Roomy").features == [5]

    file.write_text('{"version": 2}')
    dialog = SettingsDialog(dock.session, dock)
    press(dialog.terms, "Import…")
    assert "newer GeoVec" in dialog.terms.outcome.text()
