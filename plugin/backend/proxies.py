"""QGIS's proxy, as the variables that pip and the backend's downloads read."""

from __future__ import annotations

import os
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyFactory, QNetworkProxyQuery

SCHEMES = {
    QNetworkProxy.ProxyType.HttpProxy: "http",
    QNetworkProxy.ProxyType.HttpCachingProxy: "http",
    QNetworkProxy.ProxyType.Socks5Proxy: "socks5h",  # The proxy looks names up, as it does for QGIS.
}


def proxy_variables() -> dict[str, str]:
    """Empty where QGIS has no proxy, so that the environment's own stands."""
    manager = QgsNetworkAccessManager.instance()
    proxy = manager.fallbackProxy()
    if manager.useSystemProxy():  # Python reads the system's setting too, but cannot run a PAC script.
        proxy = QNetworkProxyFactory.systemProxyForQuery(QNetworkProxyQuery(QUrl("https://pypi.org")))[0]
    if proxy.type() not in SCHEMES:
        return {}
    login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
    url = f"{SCHEMES[proxy.type()]}://{login}{proxy.hostName()}:{proxy.port()}"
    listed = (QUrl.fromUserInput(entry).host() for entry in manager.noProxyList())
    direct = ["localhost", "127.0.0.1", *listed, os.environ.get("no_proxy") or os.environ.get("NO_PROXY")]
    return {"HTTPS_PROXY": url, "HTTP_PROXY": url, "NO_PROXY": ",".join(filter(None, direct))}


def proxy_scheme(environment: dict[str, str]) -> str:
    """Such as "http" or "socks5h", or "" for no proxy."""
    names = ("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
    url = next(filter(None, map(environment.get, names)), "")
    return url.partition("://")[0] if "://" in url or not url else "http"
