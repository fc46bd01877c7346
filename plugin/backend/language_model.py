"""The language model that the backend on this computer may ask. A server's is its administrator's to choose."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import QgsApplication, QgsAuthMethodConfig, QgsSettings

from ..common.messages import UserError, tr
from ..rules.language_model import DEFAULT_TIMEOUT, KEY_VARIABLE, NAME_VARIABLE, TIMEOUT_VARIABLE, URL_VARIABLE

SETTINGS = "geovec/v1/language_model"
BEARER = "Bearer "


@dataclass
class LanguageModelSettings:
    """Kept in the user's QGIS profile, never in a project. It is off while there is no `url`.

    `authcfg` is the key's entry in QGIS's encrypted authentication store.
    """

    url: str = ""
    name: str = ""
    authcfg: str = ""
    timeout: int = DEFAULT_TIMEOUT

    @classmethod
    def load(cls) -> LanguageModelSettings:
        defaults = vars(cls()).items()
        return cls(**{name: QgsSettings().value(f"{SETTINGS}/{name}", value, type(value)) for name, value in defaults})

    def save(self) -> None:
        for name, value in vars(self).items():
            QgsSettings().setValue(f"{SETTINGS}/{name}", value)

    def store_key(self, key: str) -> None:
        config = QgsAuthMethodConfig("APIHeader")
        config.setName("GeoVec language model")
        config.setConfig("Authorization", BEARER + key)
        stored, config = QgsApplication.authManager().storeAuthenticationConfig(config)
        if not stored:
            raise UserError(tr("QGIS did not store the API key: enter its master password when it asks."))
        self.authcfg = config.id()

    def variables(self) -> dict[str, str]:
        """All are given, if only as blanks, so that QGIS's own environment cannot turn it on or lend it a key."""
        return {
            URL_VARIABLE: self.url,
            NAME_VARIABLE: self.name,
            KEY_VARIABLE: self._key() if self.authcfg else "",
            TIMEOUT_VARIABLE: str(self.timeout),
        }

    def _key(self) -> str:
        """Empty if the store stays locked, which must not stop the questions that need no language model."""
        _, config = QgsApplication.authManager().loadAuthenticationConfig(self.authcfg, QgsAuthMethodConfig(), True)
        return config.config("Authorization").removeprefix(BEARER)
