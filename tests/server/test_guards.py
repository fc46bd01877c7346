"""Access and broken input."""

import hashlib
import re
import socket

import pytest
from pyproj import CRS


def test_only_the_health_check_answers_without_a_token(analyst, server):
    paths = analyst.get("openapi.json").json()["paths"]
    routes = [(method, re.sub("{.*}", "0" * 64, path)) for path in paths for method in paths[path] if path != "/health"]
    assert len(routes) >= 16
    del analyst.headers["Authorization"]
    for headers in ({}, {"Authorization": "Bearer"}, {"Authorization": f"Bearer {server.tokens[0][:-1]}"}):
        for method, path in [*routes, ("get", "/v1/openapi.json"), ("get", "/docs")]:
            assert analyst.request(method, server.url + path, headers=headers).status_code == 403
    assert analyst.get(f"{server.url}/health").json() == {"ok": True}


@pytest.mark.parametrize("header", [{"Origin": "https://page.invalid"}, {"Sec-Fetch-Site": "same-origin"}])
def test_a_web_page_is_refused_even_with_the_token(analyst, server, header):
    assert "web pages" in analyst.post("uploads/missing", json={"digests": []}, headers=header).json()["detail"]
    assert analyst.get(f"{server.url}/health", headers=header).status_code == 403
    preflight = analyst.options("answer", headers=header | {"Access-Control-Request-Method": "POST"})
    assert (preflight.status_code, "access-control-allow-origin" in preflight.headers) == (403, False)


@pytest.mark.parametrize(("version", "side"), [(0, "plugin"), (2, "server")])
def test_a_version_mismatch_says_which_side_to_update(analyst, server, version, side):
    assert analyst.get(f"{server.url}/v{version}/status").json()["detail"].endswith(f"update the {side}.")


def test_analysts_cannot_reach_each_others_uploads_or_jobs(analyst, colleague):
    request = analyst.question()
    assert analyst.post("answer", json=request).status_code == 200
    pages = request["layers"][0]["pages"]
    assert colleague.post("uploads/missing", json={"digests": pages}).json()["digests"] == pages
    assert colleague.post("answer", json=request).status_code == 409
    job = analyst.start_job().json()["id"]
    assert colleague.get(f"jobs/{job}").status_code == colleague.delete(f"jobs/{job}").status_code == 404
    assert analyst.get(f"jobs/{job}").status_code == 200


def test_a_damaged_or_dropped_upload_is_not_kept(analyst, server):
    digest = hashlib.sha256(b"whole").hexdigest()
    assert "damaged" in analyst.put(f"uploads/{digest}", content=b"whale").json()["detail"]
    with socket.create_connection(("127.0.0.1", server.port)) as dropped:
        head = f"PUT /v1/uploads/{digest} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.tokens[0]}\r\n"
        dropped.sendall(f"{head}Content-Length: 5\r\n\r\nwho".encode())
    assert analyst.post("uploads/missing", json={"digests": [digest]}).json()["digests"] == [digest]
    assert analyst.upload(b"whole") == digest


@pytest.mark.parametrize(
    "page",
    [b"not json", b'{"ids": [0, 1], "wkb": ["AAAA", "AAAA"]}', b'{"ids": [0, 1], "wkb": [null]}', b"[" * 100_000],
    ids=["text", "wkb", "uneven", "nested"],
)
def test_a_broken_page_gets_a_sentence(analyst, page):
    request = analyst.question()
    request["layers"][0]["pages"] = [analyst.upload(page)]
    reply = analyst.post("answer", json=request)
    assert (reply.status_code, "'lots'" in reply.json()["detail"]) == (400, True)


def test_a_crs_cannot_name_a_file(analyst, tmp_path):
    grid = tmp_path / "grid.gsb"
    with_grid = CRS.from_proj4(f"+proj=utm +zone=32 +ellps=GRS80 +nadgrids={grid}")
    for crs in (with_grid.to_wkt(), with_grid.to_wkt("WKT1_GDAL"), f"+init={grid}:1"):
        assert "grid file" in analyst.post("answer", json=analyst.question(crs=crs)).json()["detail"]
    assert "no readable CRS" in analyst.post("answer", json=analyst.question(crs=str(grid))).json()["detail"]
