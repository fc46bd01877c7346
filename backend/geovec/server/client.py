"""Asking a GeoVec server about local files, as `geovec ask --backend` does."""

import hashlib
import io
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import requests
from PIL.Image import Image

from geovec.answer import Answer, MapImage, Need, Workspace, measure, needs, pipeline
from geovec.answer.pipeline import Prepared, Question
from geovec.errors import GeoVecError
from geovec.geometry.scene import Scene
from geovec.query.schema import Picture, Query
from geovec.server import outgoing
from geovec.server.access import API_VERSION, LOOPBACK
from geovec.server.messages import ReadReply

POLL_SECONDS = 0.1
TIMEOUT_SECONDS = 300

Json = dict[str, Any]


class RemoteBackend:
    """`checkpoint` is the name or the id of one that the server keeps for this token."""

    def __init__(self, url: str, token: str, checkpoint: str | None = None) -> None:
        address = urlsplit(url)
        if address.scheme not in (("https", "http") if address.hostname in LOOPBACK else ("https",)):
            raise GeoVecError(f"{url} would get the token and your data unencrypted; use an https:// address.")
        self._url = url.rstrip("/")
        self._token = token
        self._checkpoint = checkpoint
        self._session = requests.Session()

    def ask(
        self,
        question: str,
        workspace: Workspace,
        model: bool = True,
        query: Query | None = None,
        previous: Query | None = None,
        *,
        picture: MapImage | None = None,
        explain: bool = False,
        overlays: bool = False,
    ) -> Answer:
        """With a `query`, the question is not read."""
        return pipeline.ask(Question(question, query, previous, picture, model, explain, overlays), workspace, self)

    def read(self, question: Question, workspace: Workspace) -> Query | Answer:
        request = {
            "question": question.text,
            "catalogue": outgoing.private_catalogue(workspace, question.text).model_dump(),
            "query": question.query and question.query.as_json(),
            "previous": question.previous and question.previous.as_json(),
            "checkpoint": self._checkpoint_id,
        }
        reading = ReadReply.model_validate(self._call("POST", "read", json=request))
        return reading.query or Answer.model_validate(reading.answer)

    def measure(self, query: Query, workspace: Workspace) -> Answer:
        if isinstance(query.output, Picture):  # There is no picture, which can be said without sending a layer.
            return measure(query, workspace)
        return Answer.model_validate(self._call("POST", "answer", json=self._request(query, workspace))["answer"])

    def complete(self, prepared: Prepared, question: Question, image: Image | None) -> Answer:
        query, workspace = prepared.query, prepared.workspace
        wanted = {"question": question.text, "explain": question.explain, "overlays": question.overlays}
        if prepared.answer:
            try:
                return self._job(self._request(query, workspace) | wanted)
            except GeoVecError as error:
                return prepared.answer.noting("model_failed", f"Measured only: {error}")
        assert prepared.view and image, "a question about the picture comes with one"
        png = io.BytesIO()
        image.save(png, "PNG")
        seen = {"view": prepared.view.model_dump(), "image": self._upload([png.getvalue()])[0]}
        return self._job(self._request(query, workspace, prepared.scene) | wanted | seen)

    def _request(self, query: Query, workspace: Workspace, scene: Scene | None = None) -> Json:
        """Uploads what the query can reach, or else what the picture's `scene` shows."""
        selected = map(workspace.locate, workspace.selection.tolist())
        return {
            "query": query.as_json(),
            "layers": [self._upload_layer(need, workspace, scene) for need in needs(query, workspace.catalogue())],
            "parcels": workspace.parcels.name,
            "selection": [(layer.name, layer.ids[row : row + 1].tolist()[0]) for layer, row in selected],
            "point": workspace.point,
            "tolerance": workspace.tolerance,
        }

    def _job(self, request: Json) -> Answer:
        job = self._call("POST", "jobs", json=request | {"checkpoint": self._checkpoint_id})
        try:
            while job["state"] != "done":
                time.sleep(POLL_SECONDS)
                job = self._call("GET", f"jobs/{job['id']}")
            return Answer.model_validate(job["answer"])
        finally:
            with suppress(GeoVecError):
                self._call("DELETE", f"jobs/{job['id']}")

    @cached_property
    def _checkpoint_id(self) -> str | None:
        if self._checkpoint is None:
            return None
        kept = self._call("GET", "checkpoints")["checkpoints"]
        found = [one["id"] for one in kept if self._checkpoint in (one["id"], one["name"])]
        if len(found) != 1:
            choices = ", ".join(f"{one['name']} ({one['id']})" for one in kept) or "none"
            raise GeoVecError(
                f"The server has {len(found) or 'no'} checkpoints called '{self._checkpoint}'; "
                f"give the name or the id of one of yours: {choices}."
            )
        return found[0]

    def _upload_layer(self, need: Need, workspace: Workspace, scene: Scene | None) -> Json:
        layer = workspace.layer(need.layer)
        if scene:
            rows = outgoing.rows_in_scene(workspace, layer, scene)
        else:
            rows = outgoing.rows_in_reach(workspace, layer, need.reach)
        pages = self._upload(outgoing.pages(layer, rows, [*need.fields, *filter(None, [need.name_field])]))
        whole = {"count": len(layer), "bounds": layer.extent.bounds} if len(rows) < len(layer.shaped_rows) else None
        return {"name": layer.name, "crs": layer.crs.to_wkt(), "pages": pages, "whole": whole}

    def _upload(self, contents: Iterable[bytes]) -> list[str]:
        by_digest = {hashlib.sha256(content).hexdigest(): content for content in contents}
        for digest in self._call("POST", "uploads/missing", json={"digests": list(by_digest)})["digests"]:
            self._call("PUT", f"uploads/{digest}", data=by_digest[digest])
        return list(by_digest)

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
