"""Which backend to ask: the user's remote server if one is set, else the local one."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsApplication, QgsAuthMethodConfig, QgsSettings

from ..common.flow import in_background
from ..common.messages import UserError, tr
from .client import Address, Client
from .installation import Installation
from .language_model import LanguageModelSettings
from .local import LocalBackend
from .processes import child_environment

SETTINGS = "geovec/v1"


@dataclass
class BackendSettings:
    """Kept in the user's QGIS profile, never in a project: a project from elsewhere cannot redirect data."""

    url: str = ""
    authcfg: str = ""
    backbone_folder: str = ""
    checkpoint: str = ""
    checkpoint_name: str = ""
    device: str = ""

    @classmethod
    def load(cls) -> BackendSettings:
        return cls(**{name: QgsSettings().value(f"{SETTINGS}/{name}", "", str) for name in vars(cls())})

    def save(self) -> None:
        for name, value in vars(self).items():
            QgsSettings().setValue(f"{SETTINGS}/{name}", value)

    def store_token(self, token: str) -> None:
        """Put the token in QGIS's encrypted authentication store, and keep only the entry's id."""
        config = QgsAuthMethodConfig("APIHeader")
        config.setName("GeoVec server")
        config.setId(self.authcfg)
        config.setConfig("Authorization", f"Bearer {token}")
        stored, config = QgsApplication.authManager().storeAuthenticationConfig(config, True)
        if not stored:
            raise UserError(tr("QGIS did not store the token: enter its master password when it asks."))
        QgsApplication.authManager().clearCachedConfig(config.id())
        self.authcfg = config.id()


class Connection:
    def __init__(self, installation: Installation | None = None) -> None:
        self.installation = installation or Installation()
        self.local = LocalBackend()

    @property
    def needs_setup(self) -> bool:
        return not BackendSettings.load().url and self._python() is None

    def environment(self) -> dict[str, str]:
        environment = {**child_environment(), "GEOVEC_STORAGE": str(self.installation.storage)}
        if folder := BackendSettings.load().backbone_folder:
            environment["GEOVEC_BACKBONE"] = folder
        if device := BackendSettings.load().device:
            environment["GEOVEC_DEVICE"] = device
        return environment

    async def client(self) -> Client:
        settings = BackendSettings.load()
        address = Address(settings.url, authcfg=settings.authcfg) if settings.url else await self._local_address()
        return Client(address, settings.checkpoint or None)

    async def _local_address(self) -> Address:
        python = self._python()
        if python is None:
            raise UserError(tr("GeoVec's backend is not installed yet: press Set up in the GeoVec panel."))
        # Only a start needs the key, for which QGIS may ask for its master password.
        settings = LanguageModelSettings() if self.local.is_running else LanguageModelSettings.load()
        environment = {**self.environment(), **settings.variables()}
        return await in_background(self.local.address, python, environment, self.installation.log)

    def _python(self) -> Path | None:
        """GEOVEC_PYTHON names an environment that already has the backend, as in a checkout."""
        if chosen := os.environ.get("GEOVEC_PYTHON"):
            return Path(chosen)
        return self.installation.python if self.installation.ready else None
