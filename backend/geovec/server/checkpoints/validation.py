"""Holding an imported checkpoint to the server's own model, so that it brings nothing but numbers."""

from pathlib import Path

from safetensors import SafetensorError, safe_open

from geovec.errors import GeoVecError
from geovec.model.checkpoint import read_description
from geovec.query.reader import Reader
from geovec.server.checkpoints.archive import DESCRIPTION, READER, READER_WEIGHTS, WEIGHTS

DAMAGED = "The checkpoint's {name} is damaged; download or train the checkpoint again."
OTHER_MODEL = "The checkpoint has {what} than this server's model; serve it with `geovec serve --checkpoint`."


def validate(folder: Path, own: Path) -> None:
    """Its settings say which backbone to open and how much to allocate, so ours take their place."""
    theirs, ours = read_description(folder), read_description(own)
    if theirs.backbone_checksum != ours.backbone_checksum:
        raise GeoVecError(OTHER_MODEL.format(what="another backbone"))
    if theirs.model.model_copy(update={"backbone": ours.model.backbone}) != ours.model:
        raise GeoVecError(OTHER_MODEL.format(what="other settings"))
    _validate_weights(folder / WEIGHTS, own / WEIGHTS)
    held = theirs.model_copy(update={"model": ours.model})
    (folder / DESCRIPTION).write_text(held.model_dump_json(indent=1) + "\n", encoding="utf-8")
    if (folder / READER).exists() or (folder / READER_WEIGHTS).exists():
        Reader.load(folder)  # It checks the sizes and the numbers.


def _validate_weights(path: Path, own: Path) -> None:
    try:
        with safe_open(path, "pt") as theirs, safe_open(own, "pt") as ours:
            names = ours.keys()
            fits = set(theirs.keys()) == set(names) and all(
                theirs.get_slice(name).get_shape() == ours.get_slice(name).get_shape()
                and theirs.get_slice(name).get_dtype() in ("F16", "F32", ours.get_slice(name).get_dtype())
                and theirs.get_tensor(name).isfinite().all()
                for name in names
            )
    except (OSError, SafetensorError) as error:
        raise GeoVecError(DAMAGED.format(name=path.name)) from error
    if not fits:
        raise GeoVecError(
            f"The checkpoint's {path.name} is damaged, or for another version of GeoVec; train the checkpoint again."
        )
