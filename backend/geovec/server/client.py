"""Asking a GeoVec server about local files, as `geovec ask --backend` does."""

import base64
import hashlib
import json
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import requests
import shapely

from geovec.answer import Answer, Layer, Need, Workspace
from geovec.errors import GeoVecError
from geovec.geometry.frame import LocalFrame, Rows
from geovec.query.catalogue import MAX_MATCHES, Catalogue
from geovec.query.schema import Query
from geovec.server.access import API_VERSION, LOOPBACK

PAGE_VERTICES = 100_000
POLL_SECONDS = 0.1
TIMEOUT_SECONDS = 300


class RemoteBackend:
    def __init__(self, url: str, token: str) -> None:
        address = urlsplit(url)
        if address.scheme not in (("https", "http") if address.hostname in LOOPBACK else ("https",)):
            raise GeoVecError(f"{url} would get the token and your data unencrypted; use an https:// address.")
        self._url = url.rstrip("/")
        self._token = token
        self._session = requests.Session()

    def ask(
        self,
        question: str,
        workspace: Workspace,
        model: bool = True,
        query: Query | None = None,
        previous: Query | None = None,
    ) -> Answer:
        """With a `query`, the question is not read."""
        queries = {"query": query and query.as_json(), "previous": previous and previous.as_json()}
        catalogue = _private_catalogue(workspace, question).model_dump()
        reading = self._call("POST", "read", json={"question": question, "catalogue": catalogue, **queries})
        if reading["answer"]:
            return Answer.model_validate(reading["answer"])
        selected = map(workspace.locate, workspace.selection.tolist())
        request = {
            "query": reading["query"],
            "layers": [self._upload(workspace, Need.model_validate(need)) for need in reading["needs"]],
            "parcels": workspace.parcels.name,
            "selection": [(layer.name, layer.ids[row : row + 1].tolist()[0]) for layer, row in selected],
            "point": workspace.point,
            "tolerance": workspace.tolerance,
        }
        reply = self._call("POST", "answer", json=request)
        if model and question and reply["scene"]:
            reply = self._call("POST", "jobs", json={**request, "question": question})
            while reply["state"] != "done":
                time.sleep(POLL_SECONDS)
                reply = self._call("GET", f"jobs/{reply['id']}")
        return Answer.model_validate(reply["answer"])

    def _upload(self, workspace: Workspace, need: Need) -> dict[str, Any]:
        layer = workspace.layer(need.layer)
        rows = _rows_in_reach(workspace, layer, need.reach)
        fields = [*need.fields, *filter(None, [need.name_field])]
        pages = {hashlib.sha256(page).hexdigest(): page for page in _pages(layer, rows, fields)}
        for digest in self._call("POST", "uploads/missing", json={"digests": list(pages)})["digests"]:
            self._call("PUT", f"uploads/{digest}", data=pages[digest])
        whole = {"count": len(layer), "bounds": layer.extent.bounds} if len(rows) < len(layer.shaped_rows) else None
        return {"name": layer.name, "crs": layer.crs.to_wkt(), "pages": list(pages), "whole": whole}

    def _call(self, method: str, path: str, **body: Any) -> Any:
        try:
            response = self._session.request(
                method,
                f"{self._url}/v{API_VERSION}/{path}",
                auth=self._authorise,
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
                **body,
            )
        except requests.exceptions.SSLError as error:
            remedy = "set REQUESTS_CA_BUNDLE to a file that holds it"
            raise GeoVecError(f"The certificate of {self._url} is not trusted; {remedy}.") from error
        except requests.RequestException as error:
            raise GeoVecError(f"GeoVec cannot reach {self._url}; check that the server is running.") from error
        if "GeoVec-API" not in response.headers:
            raise GeoVecError(f"{self._url} is not a GeoVec server (HTTP {response.status_code}); check the address.")
        if not response.ok:
            raise GeoVecError(response.json()["detail"])
        return response.json()

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _private_catalogue(workspace: Workspace, question: str) -> Catalogue:
    """Of values that seldom repeat, as owners' names do, it lists only those that resemble the question's words."""
    catalogue = workspace.catalogue(question)
    for info in catalogue.layers:
        for field in info.fields:
            column = workspace.layer(info.name).columns[field.name]
            if field.values and 2 * field.distinct > column.counts.total():
                field.values = {value: column.counts[value] for value in column.resembling(question, MAX_MATCHES)}
    return catalogue


def _rows_in_reach(workspace: Workspace, layer: Layer, reach: float | None) -> Rows:
    """Also the rows in the model's window, which is less than twice as wide as the selection and the point."""
    anchors = np.append(workspace.selection, np.array([workspace.point_key] if workspace.point else [], np.int64))
    if reach is None or not len(anchors):
        return np.arange(len(layer))
    frame = LocalFrame.among(*workspace.places(anchors).T)
    west, south, east, north = bounds = shapely.total_bounds(workspace.shapes(anchors, frame))
    return layer.rows_near(bounds, frame, max(reach, east - west, north - south) + workspace.tolerance)


def _pages(layer: Layer, rows: Rows, fields: list[str]) -> Iterator[bytes]:
    shapes = layer.stored[rows]
    page_numbers = np.cumsum(shapely.get_num_coordinates(shapes)) // PAGE_VERTICES
    for part in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(page_numbers)) + 1):
        page = {
            "ids": layer.ids[rows[part]].tolist(),
            "wkb": [base64.b64encode(wkb).decode() for wkb in shapely.to_wkb(shapes[part])],
            "columns": {field: layer.columns[field].texts[rows[part]].tolist() for field in fields},
        }
        yield json.dumps(page).encode()
