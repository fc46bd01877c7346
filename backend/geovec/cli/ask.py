"""`geovec ask`."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from geovec.answer import MapImage, Project, Wordings, load_query, load_wordings, save_query, save_wordings
from geovec.answer.export import check_destination
from geovec.answer.pipeline import Engine
from geovec.cli.batch import answer_batch
from geovec.cli.options import Context, Crs, Data, Encoding, Joins, ParcelLayer, RolesFile
from geovec.cli.printing import print_json, print_text
from geovec.device_option import DeviceOption
from geovec.errors import GeoVecError
from geovec.geometry.predicates import TOLERANCE
from geovec.io.inputs import check_replaceable, input_paths
from geovec.language_model_options import (
    LanguageModelName,
    LanguageModelTimeout,
    LanguageModelUrl,
    chosen_language_model,
)
from geovec.rules.language_model import DEFAULT_TIMEOUT


def ask(
    data: Data,
    question: Annotated[str | None, Argument(help="The question, in plain words.")] = None,
    layer: ParcelLayer = None,
    select: Annotated[str, Option(metavar="ID,ID,…", help="Features to call A, B, C…; LAYER:ID for others.")] = "",
    id_field: Annotated[str | None, Option(help="The parcels' field to use as their ids.")] = None,
    point: Annotated[str | None, Option(metavar="LON,LAT", help="The query point, in WGS 84.")] = None,
    context: Context = None,
    join: Joins = None,
    roles: RolesFile = None,
    crs: Crs = None,
    encoding: Encoding = None,
    tolerance: Annotated[float, Option(help="Gaps and overlaps up to this many metres count as none.")] = TOLERANCE,
    no_model: Annotated[bool, Option("--no-model", help="Leave out the vision-language model's answer.")] = False,
    device: DeviceOption = "auto",
    checkpoint: Annotated[
        Path | None, Option(help="A fine-tuned checkpoint's folder, or its name on a server.")
    ] = None,
    picture: Annotated[Path | None, Option(help="An image of the map, for questions on how it looks.")] = None,
    extent: Annotated[str | None, Option(metavar="W,S,E,N", help="Its edges, if it has no world file.")] = None,
    picture_crs: Annotated[str | None, Option(help="Its CRS, if that is not the parcel layer's.")] = None,
    explain: Annotated[bool, Option("--explain", help="Add the model's own, unchecked account of its answer.")] = False,
    overlays: Annotated[bool, Option("--overlays", help="Add where the model looked to the JSON.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the answer as one line of JSON.")] = False,
    batch: Annotated[Path | None, Option(help="A JSON Lines file of questions; prints one JSON answer each.")] = None,
    query: Annotated[Path | None, Option(help="A saved query to run in place of a question.")] = None,
    after: Annotated[Path | None, Option(help="The saved query that this question follows up.")] = None,
    reply: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Your reply, if GeoVec asks back. May be repeated.")
    ] = None,
    wordings: Annotated[Path | None, Option(help="A JSON file of your corrections and terms.")] = None,
    means: Annotated[str, Option(metavar="TEXT", help="What you meant, more plainly. Kept in --wordings.")] = "",
    save: Annotated[Path | None, Option(help="Save the query as JSON.")] = None,
    export: Annotated[Path | None, Option(help="Write the results table to a .csv or .gpkg file.")] = None,
    backend: Annotated[str | None, Option(metavar="URL", help="A GeoVec server to do the work.")] = None,
    token: Annotated[str | None, Option(envvar="GEOVEC_TOKEN", help="That server's token.")] = None,
    send: Annotated[
        list[str] | None, Option(metavar="FIELD", help="A private field that the server may get. May be repeated.")
    ] = None,
    language_model: LanguageModelName = None,
    language_model_url: LanguageModelUrl = None,
    language_model_timeout: LanguageModelTimeout = DEFAULT_TIMEOUT,
) -> None:
    """Answer a question about the parcels in DATA."""
    if [question, batch, query].count(None) != 2:
        raise GeoVecError("Give a question in quotes, or --batch, or --query, and only one of them.")
    if batch and (save or export or after):
        raise GeoVecError("--save, --export and --after are for one question; leave them out with --batch.")
    if batch and (reply or means):
        raise GeoVecError('With --batch, give a reply as a line with "follow_up", and a plainer wording as "means".')
    if means and not (question and wordings):
        raise GeoVecError("--means corrects a question, and keeps the pair in a file; give both it and --wordings.")
    if no_model and (explain or overlays):
        raise GeoVecError("--explain and --overlays come from the model; leave out --no-model.")
    if (extent or picture_crs) and not picture:
        raise GeoVecError("--extent and --picture-crs place a picture; give it with --picture.")
    inputs = input_paths(data, [*(context or ()), *filter(None, (picture, query, after, roles, wordings))])
    if save and export and save.resolve() == export.resolve():
        raise GeoVecError("--save and --export name the same file; give each its own.")
    if save:
        check_replaceable(save, inputs)
    if export:
        check_destination(export, inputs)
    selected = [one.strip() for one in select.split(",") if one.strip()]
    place = _numbers(point, "LON,LAT", "-71.14,42.39")
    edges = _numbers(extent, "WEST,SOUTH,EAST,NORTH", "-71.14,42.39,-71.13,42.40")
    image = MapImage.open(picture, edges, picture_crs) if picture else None
    taught = load_wordings(wordings, missing_ok=bool(means)) if wordings else Wordings()
    project = Project(
        data,
        layer,
        context or (),
        id_field=id_field,
        crs=crs,
        encoding=encoding,
        tolerance=tolerance,
        joins=join or (),
        roles=roles,
        wordings=taught,
        checkpoint=checkpoint,
        backend=_connect(backend, token, checkpoint, send or []) if backend else None,
        language_model=chosen_language_model(language_model, language_model_url, language_model_timeout),
    )
    answer_to = partial(project.ask, model=not no_model, picture=image, explain=explain, overlays=overlays)
    stored = taught.to_json()

    def keep_corrections() -> None:
        if wordings and taught.to_json() != stored:
            save_wordings(taught, wordings)

    if batch:
        for answer in answer_batch(batch, answer_to, selected, place):
            print_json(answer, overlays)
        keep_corrections()
        return
    asked = load_query(query) if query else str(question)
    answer = answer_to(asked, selected, place, after=load_query(after) if after else None, means=means)
    for text in reply or ():
        if answer.status in ("unclear", "unsupported"):
            answer = answer_to(text, selected, place, after=answer)
    keep_corrections()
    if as_json:
        print_json(answer, overlays)
    if answer.status == "error":
        raise GeoVecError(answer.text)
    if not as_json:
        print_text(answer)
    if means and answer.status != "answered":
        raise GeoVecError("The correction was not kept, as its plainer wording was not answered; reword --means.")
    if (save or export) and (answer.status != "answered" or answer.query is None):
        raise GeoVecError("Nothing was written, as the question was not answered; reword it.")
    if save and answer.query:
        save_query(answer.query, save)
    if export:
        project.export(answer, export)


def _connect(url: str, token: str | None, checkpoint: Path | None, send: list[str]) -> Engine:
    from geovec.server.client import RemoteBackend

    if not token:
        raise GeoVecError("--backend needs the server's token; set GEOVEC_TOKEN, or give --token.")
    return RemoteBackend(url, token, str(checkpoint) if checkpoint else None, send)


def _numbers(text: str | None, form: str, example: str) -> Any:
    """A tuple with as many numbers as `form` names, or None for no text."""
    if text is None:
        return None
    with suppress(ValueError):
        numbers = tuple(map(float, text.split(",")))
        if len(numbers) == len(form.split(",")):
            return numbers
    raise GeoVecError(f"GeoVec cannot read '{text}'; give {form}, such as {example}.")
