"""Asking a GeoVec server about local files, as `geovec ask --backend` does."""

import hashlib
import io
import shlex
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import requests
from PIL.Image import Image

from geovec.answer import Answer, MapImage, Need, Workspace, measure, needs, pipeline
from geovec.answer.pipeline import Prepared, Question
from geovec.errors import BAD_INPUT, GeoVecError
from geovec.geometry.records import Records
from geovec.geometry.scene import Scene
from geovec.query.schema import Picture, Query
from geovec.rules.privacy import Json, LayerField, needing_permission
from geovec.rules.roles import RASTER_VALUES
from geovec.rules.stand_ins import StandIns
from geovec.server import outgoing
from geovec.server.access import API_VERSION, LOOPBACK
from geovec.server.messages import ReadReply

POLL_SECONDS = 0.1
TIMEOUT_SECONDS = 300


class RemoteBackend:
    """`checkpoint` is the name or the id of one that the server keeps for this token.

    `send` names the private fields whose values the server may get when a query computes with them.
    """

    def __init__(self, url: str, token: str, checkpoint: str | None = None, send: Collection[str] = ()) -> None:
        address = urlsplit(url)
        if address.scheme not in (("https", "http") if address.hostname in LOOPBACK else ("https",)):
            raise GeoVecError(f"{url} would get the token and your data unencrypted; use an https:// address.")
        self._url = url.rstrip("/")
        self._token = token
        self._checkpoint = checkpoint
        self._send = send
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
        catalogue = workspace.catalogue(None if question.query else question.text, remote=True).model_dump(mode="json")
        marks = outgoing.stand_ins(workspace, catalogue)
        request = {
            "question": question.text,
            "catalogue": {
                **catalogue,
                "terms": marks.terms(catalogue["terms"], question.text),
                "named": marks.named(catalogue["named"]),
            },
            "query": question.query and marks.query(question.query.as_json()),
            "previous": question.previous and marks.query(question.previous.as_json()),
            "checkpoint": self._checkpoint_id,
        }
        reading = ReadReply.model_validate(self._exchange("POST", "read", marks, json=request))
        if reading.query is None:
            return Answer.model_validate(reading.answer)
        query = question.query or reading.query.model_copy(update={"ignored": tuple(reading.ignored)})
        if unsent := [field for _, field in _computed_on(query, workspace) if field not in self._send]:
            options = " ".join(f"--send {shlex.quote(field)}" for field in dict.fromkeys(unsent))
            text = f"To answer, {self._url} would get the values of {', '.join(unsent)}; allow that with {options}."
            return Answer(
                status="unclear", code="needs_permission", text=text, query=query, ignored=list(query.ignored)
            )
        return query

    def measure(self, query: Query, workspace: Workspace) -> Answer:
        if isinstance(query.output, Picture):  # There is no picture, which can be said without sending a layer.
            return measure(query, workspace)
        request, marks = self._request(query, workspace)
        return Answer.model_validate(self._exchange("POST", "answer", marks, json=request)["answer"])

    def complete(self, prepared: Prepared, question: Question, image: Image | None) -> Answer:
        query, workspace = prepared.query, prepared.workspace
        wanted = {"question": question.text, "explain": question.explain, "overlays": question.overlays}
        if prepared.answer:
            try:
                return self._job(*self._request(query, workspace), wanted)
            except GeoVecError as error:
                return prepared.answer.noting("model_failed", f"Measured only: {error}")
        assert prepared.view and image, "a question about the picture comes with one"
        png = io.BytesIO()
        image.save(png, "PNG")
        seen = {"view": prepared.view.model_dump(), "image": self._upload([png.getvalue()])[0]}
        return self._job(*self._request(query, workspace, prepared.scene), wanted | seen)

    def _request(self, query: Query, workspace: Workspace, scene: Scene | None = None) -> tuple[Json, StandIns]:
        """Uploads what the query can reach, or else what the picture's `scene` shows."""
        catalogue = workspace.catalogue(remote=True)
        sent = [(layer, field) for layer, field in _computed_on(query, workspace) if field in self._send]
        marks = outgoing.stand_ins(workspace, catalogue.model_dump(mode="json"), sent)
        needed = needs(query, catalogue)
        vectors = [need for need in needed if need.layer not in workspace.rasters]
        selected = map(workspace.locate, workspace.selection.tolist())
        return {
            "query": marks.query(query.as_json()),
            "layers": [self._upload_layer(need, workspace, scene, marks) for need in vectors],
            "rasters": [self._upload_raster(need, vectors, workspace) for need in needed if need not in vectors],
            "parcels": workspace.parcels.name,
            "selection": [
                (layer.name, marks.feature_id(layer.name, layer.ids[row : row + 1].tolist()[0]))
                for layer, row in selected
            ],
            "point": workspace.point,
            "tolerance": workspace.tolerance,
        }, marks

    def _job(self, request: Json, marks: StandIns, wanted: Json) -> Answer:
        job = self._exchange("POST", "jobs", marks, json=request | wanted | {"checkpoint": self._checkpoint_id})
        try:
            while job["state"] != "done":
                time.sleep(POLL_SECONDS)
                job = self._exchange("GET", f"jobs/{job['id']}", marks)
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

    def _upload_layer(self, need: Need, workspace: Workspace, scene: Scene | None, marks: StandIns) -> Json:
        layer = workspace.layer(need.layer)
        if scene:
            rows = outgoing.rows_in_scene(workspace, layer, scene)
        else:
            rows = outgoing.rows_in_reach(workspace, layer, need.reach)
        rows = outgoing.with_other_parts(workspace, layer, rows)
        fields, roles = list(dict.fromkeys(filter(None, [*need.fields, need.name_field]))), workspace.roles(layer)
        parts = layer.parts(roles) if need.joined_by else None
        whole = {"count": len(layer), "bounds": layer.extent.bounds, "kind": layer.kind}
        return {
            "name": layer.name,
            "crs": layer.crs.to_wkt(),
            "pages": self._upload(outgoing.pages(layer, rows, fields, marks, parts)),
            "whole": whole if len(rows) < len(layer.shaped_rows) else None,
            "role": roles.layer,
            "field_roles": [(field, roles.of(field)) for field in fields],
            "field_units": [(field, roles.units[field]) for field in fields if field in roles.units],
            "labels": [
                (field, *pair)
                for field in fields
                if not marks.hides(layer.name, field)
                for pair in layer.columns[field].labels.items()
            ],
            "join": layer.join if isinstance(layer, Records) else None,
        }

    def _upload_raster(self, need: Need, vectors: list[Need], workspace: Workspace) -> Json:
        raster = workspace.rasters[need.layer]
        windows = outgoing.tiles_in_reach(workspace, raster, need.reach, [one.layer for one in vectors])
        tiles = [(*window[:2], self._upload([raster.values(window).astype("<f4").tobytes()])[0]) for window in windows]
        return {
            "name": raster.name,
            "crs": raster.crs.to_wkt(),
            "role": raster.roles.layer,
            "unit": raster.roles.units.get(RASTER_VALUES),
            "transform": raster.transform[:6],
            "size": raster.whole[2:],
            "tiles": tiles,
        }

    def _upload(self, contents: Iterable[bytes]) -> list[str]:
        by_digest = {hashlib.sha256(content).hexdigest(): content for content in contents}
        for digest in self._call("POST", "uploads/missing", json={"digests": list(by_digest)})["digests"]:
            self._call("PUT", f"uploads/{digest}", data=by_digest[digest])
        return list(by_digest)

    def _exchange(self, method: str, path: str, marks: StandIns, **body: Any) -> Any:
        """A call whose reply, or failure, has the real values in place of the marks."""
        try:
            return marks.restored(self._call(method, path, **body))
        except GeoVecError as error:
            raise GeoVecError(marks.restored(str(error)), error.code) from error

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
            raise GeoVecError(f"The certificate of {self._url} is not trusted; {remedy}.", "untrusted") from error
        except requests.ReadTimeout as error:
            remedy = "ask about fewer features, or ask without --backend"
            message = f"{self._url} gave no answer within {TIMEOUT_SECONDS:g} seconds; {remedy}."
            raise GeoVecError(message, "timeout") from error
        except requests.RequestException as error:
            message = f"GeoVec cannot reach {self._url}; check that the server is running."
            raise GeoVecError(message, "unreachable") from error
        if "GeoVec-API" not in response.headers:
            raise GeoVecError(f"{self._url} is not a GeoVec server (HTTP {response.status_code}); check the address.")
        if not response.ok:
            raise GeoVecError(response.json()["detail"], response.json().get("code", BAD_INPUT))
        return response.json()

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _computed_on(query: Query, workspace: Workspace) -> list[LayerField]:
    catalogue = workspace.catalogue(remote=True)
    needed = [(need.layer, field) for need in needs(query, catalogue) for field in need.fields]
    return needing_permission(query.as_json(), needed, catalogue.model_dump(mode="json"))
