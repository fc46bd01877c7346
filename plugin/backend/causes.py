"""The real cause of a failure, from what the program printed. pip's last line mostly names a consequence."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence

from ..common.messages import tr
from .computer import missing_visual_cpp


def explain_failure(step: str, lines: Sequence[str]) -> str:
    """`lines` must be free of secrets."""
    for pattern, advice in _known_causes():
        if any(re.search(pattern, line, re.IGNORECASE) for line in lines):
            return tr("{step} failed. {advice}").format(step=step, advice=advice)
    errors = [line for line in lines if re.match(r"ERROR:|[\w.]+Error:", line)]
    message = tr("{step} failed ({cause}): press Set up to try again, or Copy diagnostics to report it.")
    return message.format(step=step, cause=(errors or lines)[-1].rstrip("."))


def _known_causes() -> list[tuple[str, str]]:
    """Faults of the computer go first, as a download that was retried and then succeeded leaves its warning too."""
    library = tr("A system library is missing: press Copy diagnostics to see which, install it, then press Set up.")
    return [
        (
            r"No space left|Errno 28\]|WinError 112\]|quota exceeded",
            tr("The disk is full: free some space, also in the temporary folder, then press Set up."),
        ),
        (
            r"WinError (4551|1260|225)\]|Application Control policy|blocked by group policy",
            tr("A security policy blocked a program: ask your IT staff to allow GeoVec's folder, or use a server."),
        ),
        (
            r"WinError (126|1114)\]|DLL load failed|MSVCP140|cannot open shared object",
            missing_visual_cpp() if sys.platform == "win32" else library,
        ),
        (
            r"Long Path support|WinError 206\]",
            tr("A path is too long for Windows: ask your IT staff to enable long paths, then press Set up."),
        ),
        (
            r"WinError (5|32)\]|Errno (13|30)\]",
            tr("A file is in use or protected: close any other QGIS, check your rights, then press Set up."),
        ),
        (r"MemoryError|WinError 1455\]", tr("Memory ran out: close other programs, then press Set up.")),
        (
            r"CERTIFICATE_VERIFY_FAILED|certificate verify failed|SSLCertVerificationError|SSL handshake failed"
            r"|certificate.* (not trusted|untrusted)|root certificate",
            tr(
                "The server's certificate is not trusted, as happens behind a proxy that inspects traffic: ask your "
                "IT staff to put its root certificate in the system's store, then press Set up."
            ),
        ),
        (
            r"\b407 (Proxy|authentication)|proxy requires authentication"
            r"|SOCKS5 authentication|Invalid username/password",
            tr(
                "The proxy wants a login: enter it under Settings > Options > Network in QGIS, then press Set up. "
                "Set-up cannot use Windows single sign-on."
            ),
        ),
        (
            r"HTTP error 403|Forbidden",
            tr("The download was refused (403): ask your IT staff to allow the hosts in GeoVec's installation guide."),
        ),
        (
            r"HTTP error 429|Too Many Requests",
            tr("The server is limiting downloads (429): wait a while, then press Set up."),
        ),
        (
            r"ProxyError|SOCKSHTTPS?Connection|proxy (refused|not found|connection)|Connection to proxy",
            tr("The proxy does not answer: check it under Settings > Options > Network in QGIS, then press Set up."),
        ),
        (
            r"getaddrinfo failed|name resolution|Name or service not known|nodename nor servname|Host .* not found"
            r"|timed out|unreachable|Connection (refused|reset|closed)|NewConnectionError|WinError 100\d\d\]",
            tr("The server cannot be reached: check the network, and the proxy in QGIS's options, then press Set up."),
        ),
        (
            r"No matching distribution",
            tr("pip's sources lack a package for this computer: press Copy diagnostics to see which."),
        ),
    ]
