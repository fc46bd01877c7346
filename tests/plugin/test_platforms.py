"""Set-up's choices and words for computers and networks that are not this one."""

import platform
import re
import sys
from pathlib import Path

import pytest
from plugin.backend.causes import explain_failure
from plugin.backend.computer import WINDOWS_LIBRARIES, Computer, torch_build
from plugin.backend.diagnostics import redacted
from plugin.backend.installer import TORCH, certificate_arguments, is_suitable, torch_arguments
from plugin.backend.own_python import TARGETS
from plugin.backend.processes import child_environment
from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtNetwork import QNetworkProxy

APPLE, INTEL = "root:xnu-10063~2/RELEASE_ARM64_T8112", "root:xnu-10063~2/RELEASE_X86_64"
NO_TORCH = "ERROR: No matching distribution found for torch==2.13.0"


@pytest.fixture
def pretend(monkeypatch, tmp_path):
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path))
    (tmp_path / "System32").mkdir()
    for name in WINDOWS_LIBRARIES:
        (tmp_path / "System32" / name).touch()

    def pretend(system, machine, release, version=""):
        libc = ("glibc" if release else "", release)
        facts = {"system": system, "machine": machine, "release": release, "version": version, "libc_ver": libc}
        for name, value in facts.items():
            monkeypatch.setattr(platform, name, lambda value=value: value)
        return Computer.detect()

    return pretend


@pytest.mark.parametrize(
    ("facts", "target"),
    [
        (("Darwin", "arm64", "23.0.0", APPLE), "aarch64-apple-darwin"),
        (("Darwin", "x86_64", "24.1.0", APPLE), "aarch64-apple-darwin"),
        (("Windows", "AMD64", "10"), "x86_64-pc-windows-msvc"),
        (("Windows", "ARM64", "11"), "x86_64-pc-windows-msvc"),
        (("Linux", "aarch64", "2.28"), "aarch64-unknown-linux-gnu"),
    ],
)
def test_a_computer_that_can_run_pytorch_gets_its_own_kind_of_python(pretend, facts, target):
    computer = pretend(*facts)
    assert computer.obstacle() is None
    assert TARGETS[computer.system, computer.processor] == target


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        (("Darwin", "x86_64", "24.1.0", INTEL), "Intel Macs"),
        (("Darwin", "arm64", "22.6.0", APPLE), "macOS 14"),
        (("Linux", "x86_64", "2.17"), "this Linux has glibc 2.17"),
        (("Linux", "x86_64", ""), "this Linux has no glibc"),
        (("Windows", "x86", "10"), "Windows on x86"),
        (("FreeBSD", "amd64", "14.1"), "FreeBSD on amd64"),
    ],
)
def test_a_computer_that_cannot_is_told_why(pretend, facts, cause):
    assert re.search(f"{cause}.*use a server", pretend(*facts).obstacle())


@pytest.mark.parametrize("library", WINDOWS_LIBRARIES)
def test_windows_is_told_of_a_missing_visual_cpp(pretend, tmp_path, library):
    (tmp_path / "System32" / library).unlink()
    assert "Visual C++ Redistributable" in pretend("Windows", "AMD64", "10").obstacle()


@pytest.mark.parametrize(
    ("description", "computer", "suits"),
    [
        ("3.12.4 24.0 arm64", ("Darwin", "arm64"), True),
        ("3.12.4 24.0 x86_64", ("Darwin", "arm64"), False),
        ("3.11.4 23.1.2 AMD64", ("Windows", "AMD64"), False),
        ("3.13.0 24.2 32-bit", ("Windows", "AMD64"), False),
        ("3.11.2 23.0.1 x86_64", ("Linux", "x86_64"), True),
        ("3.15.0 26.2 x86_64", ("Linux", "x86_64"), False),
        ("3.9.18 24.0 x86_64", ("Linux", "x86_64"), False),
        ("Welcome!", ("Linux", "x86_64"), False),
    ],
)
def test_only_a_python_that_can_run_pytorch_and_trust_the_system_is_taken(description, computer, suits):
    assert is_suitable(description, Computer(*computer, "")) is suits


@pytest.mark.parametrize(
    ("gpu", "build"),
    [
        ("NVIDIA GeForce RTX 2060, 7.5, 580.65.06", "cu130"),
        ("NVIDIA GeForce RTX 4070, 8.9, 552.22", "cu126"),
        ("NVIDIA GeForce GTX 1080, 6.1, 581.57", "cu126"),
        ("NVIDIA GeForce RTX 5090, 12.0, 572.16", "cpu"),
        ("Tesla K80, 3.7, 470.256.02", "cpu"),
        ("Quadro P400, [N/A], 560.94", "cpu"),
        ("No devices were found", "cpu"),
    ],
)
def test_a_gpu_gets_a_build_with_kernels_for_it(gpu, build):
    assert torch_build([gpu]) == build


def test_every_build_is_the_tested_pytorch_and_its_own_index_is_named_only_where_pips_lacks_it():
    for system, build in (("Linux", "cpu"), ("Linux", "cu126"), ("Windows", "cu130")):
        assert torch_arguments(system, build, [])[::2] == [TORCH, f"https://download.pytorch.org/whl/{build}"]
    for system, build in (("Linux", "cu130"), ("Windows", "cpu"), ("Darwin", "cpu")):
        assert torch_arguments(system, build, []) == [TORCH]
    assert torch_arguments("Linux", "cpu", ["global.index-url='https://mirror.invalid'"]) == [TORCH]
    tested = TORCH.replace("==", ">=").rpartition(".")[0]
    assert f'"{tested},<' in (Path(__file__).parents[2] / "pyproject.toml").read_text()


def test_only_a_pip_that_must_be_asked_to_trust_the_system_is_asked():
    asked = [version for version in ("23.2.1", "23.3", "24.0", "24.2") if certificate_arguments(f"pip {version} from")]
    assert asked == ["23.3", "24.0"]


def test_qgiss_own_certificates_are_dropped_and_the_offices_kept(monkeypatch):
    monkeypatch.setenv("OSGEO4W_ROOT", r"C:\OSGeo4W")
    monkeypatch.setenv("SSL_CERT_FILE", r"C:\OSGeo4W\bin\curl-ca-bundle.crt")
    monkeypatch.setenv("SSL_CERT_DIR", r"C:\OSGeo4W\apps\openssl\certs")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", r"C:\Office\roots.pem")
    environment = child_environment()
    assert not {"SSL_CERT_FILE", "SSL_CERT_DIR"} & set(environment)
    assert environment["REQUESTS_CA_BUNDLE"] == r"C:\Office\roots.pem"


def test_a_socks_proxy_and_the_hosts_that_bypass_it_are_passed_on(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://stale.invalid")
    monkeypatch.setenv("no_proxy", "intranet.invalid")
    manager = QgsNetworkAccessManager.instance()
    before = QNetworkProxy(manager.fallbackProxy())
    socks = QNetworkProxy(QNetworkProxy.ProxyType.Socks5Proxy, "127.0.0.1", 1080, "clerk", "p@ss")
    manager.setFallbackProxyAndExcludes(socks, [], ["https://mirror.invalid/simple", "models.invalid", ""])
    try:
        environment = child_environment()
    finally:
        manager.setFallbackProxyAndExcludes(before, [], [])
    assert environment["HTTPS_PROXY"] == "socks5h://clerk:p%40ss@127.0.0.1:1080"
    assert environment["NO_PROXY"] == "localhost,127.0.0.1,mirror.invalid,models.invalid,intranet.invalid"
    assert not {"https_proxy", "no_proxy"} & set(environment)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["Retrying: SSLError(SSLCertVerificationError(1, '[SSL: CERTIFICATE_VERIFY_FAILED]", NO_TORCH], "certificate"),
        (["ProxyError(OSError('Tunnel connection failed: 407 Proxy Authentication Required", NO_TORCH], "login"),
        (["ProxyError(OSError('Tunnel connection failed: 403 Forbidden", NO_TORCH], "was refused"),
        (["NewConnectionError('[Errno 11001] getaddrinfo failed')", NO_TORCH], "cannot be reached"),
        (["Retrying: Read timed out", "ERROR: OSError: [Errno 28] No space left on device"], "disk is full"),
        (['OSError: [WinError 126] The specified module could not be found. Error loading "c10.dll"'], "Visual C++"),
        (["HINT: this system does not have Windows Long Path support enabled."], "too long"),
        (["OSError: [WinError 5] Access is denied: 'python.exe'"], "in use or protected"),
        ([NO_TORCH], "lack a package"),
        (["Downloading a.whl (403 kB)", "Downloading b.whl (407 kB)", "ERROR: Odd.", "Done"], "(ERROR: Odd)"),
    ],
)
def test_a_failure_is_named_by_its_first_cause(monkeypatch, lines, cause):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        message = explain_failure("Installing PyTorch", lines)
    assert cause in message
    assert ("check the network" in message) is (cause == "cannot be reached")


def test_secrets_are_known_by_their_shape_too():
    line = f"GET https://a:b@host.invalid/t/private/x.whl?Signature=abc with Bearer abc or hf_{'x' * 30}"
    assert redacted(line, {}) == "GET https://***@host.invalid/t/***/x.whl?*** with Bearer *** or ***"
