"""Small builders that the panel's parts share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QPalette
from qgis.PyQt.QtWidgets import QHBoxLayout, QLabel, QMenu, QSizePolicy, QToolButton, QVBoxLayout, QWidget

# Tints. Blue is for what was measured, and purple for what the model alone says.
AMBER, BLUE, GREEN, PURPLE, RED = "230, 160, 0", "40, 130, 220", "40, 170, 70", "170, 70, 200", "220, 40, 40"


def text(content: str = "", bold: bool = False, quiet: bool = False) -> QLabel:
    """A wrapping label that never reads its text as HTML, and never widens the panel."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(content)
    label.setWordWrap(True)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    policy = label.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    label.setSizePolicy(policy)
    font = label.font()
    font.setBold(bold)
    label.setFont(font)
    if quiet:
        palette = label.palette()
        colour = palette.color(QPalette.ColorRole.Text)
        colour.setAlpha(175)
        for role in (QPalette.ColorRole.Text, QPalette.ColorRole.WindowText):
            palette.setColor(role, colour)
        label.setPalette(palette)
    return label


def notice(content: str = "", tint: str = AMBER) -> QLabel:
    """Text on a translucent tint, which reads in light and dark themes alike."""
    label = text(content)
    label.setStyleSheet(f"QLabel {{ background: rgba({tint}, 45); border-radius: 3px; padding: 4px; }}")
    return label


def button(title: str, icon: str = "", on_click: Callable[[], Any] | None = None, tip: str = "") -> QToolButton:
    """With no title it shows the icon alone, and the tip names it."""
    made = QToolButton()
    made.setText(title.replace("&", "&&"))
    made.setToolTip(tip)
    made.setAccessibleName(title or tip)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if icon:
        made.setIcon(QgsApplication.getThemeIcon(icon))
        made.setAutoRaise(not title)
    if icon and title:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def wide_button(title: str, on_click: Callable[[], Any]) -> QToolButton:
    """A button as wide as the panel, whose title wraps."""
    made, label = button("", on_click=on_click), text(title)
    made.setAccessibleName(title)
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
    layout = QVBoxLayout(made)
    layout.setContentsMargins(6, 3, 6, 3)
    layout.addWidget(label)
    return made


def menu_button(title: str, fill: Callable[[QMenu], None]) -> QToolButton:
    """A button whose menu is filled afresh each time it opens."""
    made = button(title)
    menu = QMenu(made)
    menu.aboutToShow.connect(menu.clear)
    menu.aboutToShow.connect(lambda: fill(menu))
    made.setMenu(menu)
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return made


def add_action(menu: QMenu, title: str, on_trigger: Callable[[], Any]) -> Any:
    action = menu.addAction(title.replace("&", "&&"))
    action.triggered.connect(lambda: on_trigger())
    return action


def row(*parts: QWidget | None) -> QWidget:
    """Widgets side by side. None is a stretch."""
    return _pack(QHBoxLayout(), parts)


def column(*parts: QWidget | None) -> QWidget:
    return _pack(QVBoxLayout(), parts)


def _pack(layout: Any, parts: tuple[QWidget | None, ...]) -> QWidget:
    holder = QWidget()
    holder.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for part in parts:
        if part is None:
            layout.addStretch()
        else:
            layout.addWidget(part)
    return holder
