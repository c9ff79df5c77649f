"""The .bud file: a zip of JSON and safetensors under a manifest of checksums. It holds no code."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
from msgspec.structs import replace
from safetensors import SafetensorError

from budwood.compiler.layout import feature_names
from budwood.compiler.program import Program
from budwood.compiler.table import Cell, Table
from budwood.dsl.errors import InputError
from budwood.runtime.model.archive import Archive, not_a_model, open_archive, write_archive
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.model import Model, Origin
from budwood.runtime.model.network import Network
from budwood.runtime.model.part import Part

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"
_PROGRAM = "program.json"


class _Version(msgspec.Struct):
    """All that can be assumed of a manifest until its version is known."""

    format_version: int


class _Manifest(_Version):
    id: str
    seed: int | None  # of the last step of the lineage
    lineage: tuple[Origin, ...]
    checksums: dict[str, str]  # SHA-256 of each other file
    checksum: str = ""  # SHA-256 of the fields above

    def sealed(self) -> "_Manifest":
        content = msgspec.json.encode(replace(self, checksum=""))
        return replace(self, checksum=sha256(content).hexdigest())


def save_model(model: Model, path: StrPath) -> None:
    """Write a model whole or not at all. The same model gives the same bytes."""
    try:
        _check_fit(model)
    except ValueError as error:
        raise InputError(path, f"was not written, since the model is unusable: {error}") from error
    files = {_PROGRAM: model.program.model_dump_json().encode()}
    if model.table is not None:
        files |= _pack("entities", _table_to_part(model.table))
    files |= _pack("network", model.network.to_part()) | _pack("language", model.language)
    checksums = {name: sha256(content).hexdigest() for name, content in files.items()}
    seed = model.lineage[-1].seed if model.lineage else None
    manifest = _Manifest(FORMAT_VERSION, model.id, seed, model.lineage, checksums).sealed()
    write_archive(path, {_MANIFEST: msgspec.json.format(msgspec.json.encode(manifest)), **files})


def load_model(path: StrPath) -> Model:
    """Read a model, and check that it is whole and that its parts belong together."""
    with open_archive(path) as archive:
        try:
            manifest = _read_manifest(archive)
            files = {name: archive.read(name) for name in manifest.checksums}
            for name, content in files.items():
                if sha256(content).hexdigest() != manifest.checksums[name]:
                    raise archive.damaged(f"{name} does not match its checksum")
            return _assemble(manifest, files)
        except (ValueError, msgspec.DecodeError, SafetensorError, RecursionError) as error:
            raise archive.damaged(str(error).partition("\n")[0]) from error
        except LookupError as error:
            raise archive.damaged(f"a part of it is missing ({error})") from error


def _read_manifest(archive: Archive) -> _Manifest:
    if _MANIFEST not in archive:
        raise not_a_model(archive.path)
    content = archive.read(_MANIFEST)
    version = msgspec.json.decode(content, type=_Version).format_version
    if version > FORMAT_VERSION:
        raise InputError(
            archive.path,
            f"has format version {version}, which is newer than this Budwood reads "
            f"({FORMAT_VERSION}); upgrade Budwood",
        )
    manifest = msgspec.json.decode(content, type=_Manifest)
    if manifest.sealed().checksum != manifest.checksum:
        raise archive.damaged(f"{_MANIFEST} does not match its checksum")
    return manifest


def _assemble(manifest: _Manifest, files: Mapping[str, bytes]) -> Model:
    program = Program.model_validate_json(files[_PROGRAM])
    table = None if program.entities is None else _table_from_part(_unpack("entities", files))
    network = Network.from_part(_unpack("network", files))
    model = Model(
        program, table, network, _unpack("language", files), manifest.lineage, manifest.id
    )
    _check_fit(model)
    return model


def _check_fit(model: Model) -> None:
    """Raises ValueError for parts that cannot work together."""
    entities = model.program.entities
    columns = {} if model.table is None else model.table.columns
    if columns.keys() != ({} if entities is None else entities.columns).keys():
        raise ValueError("the table's columns are not the program's")
    if len({len(cells) for cells in columns.values()}) > 1:
        raise ValueError("the table's columns differ in length")
    encoding = model.network.encoding
    strangers = (encoding.columns.keys() - feature_names(model.program)) | (
        encoding.positions.keys() - model.program.actions.keys()
    )
    if strangers:
        raise ValueError(f"the network names {min(strangers)}, which the program lacks")
    if not all(np.isfinite(weights).all() for weights in model.network.weights.values()):
        raise ValueError("some of the network's weights are not finite")


def _pack(name: str, part: Part) -> dict[str, bytes]:
    # safetensors silently scrambles an array that is not in C order.
    arrays = {key: np.asarray(array, order="C") for key, array in part.arrays.items()}
    return {
        f"{name}.json": msgspec.json.encode(part.data),
        f"{name}.safetensors": safetensors.numpy.save(arrays),
    }


def _unpack(name: str, files: Mapping[str, bytes]) -> Part:
    data = msgspec.json.decode(files[f"{name}.json"], type=dict[str, Any])
    arrays = safetensors.numpy.load(files[f"{name}.safetensors"])
    return Part(data, dict(sorted(arrays.items())))  # they come in no fixed order


def _table_to_part(table: Table) -> Part:
    """Each column as its distinct cells and a code for each row, so repeats share memory."""
    part = Part({}, {})
    for field, cells in table.columns.items():
        codes: dict[Cell, int] = {}
        coded = [codes.setdefault(cell, len(codes)) for cell in cells]
        part.data[field] = list(codes)
        part.arrays[f"codes.{field}"] = np.array(coded, np.min_scalar_type(len(codes)))
    return part


def _table_from_part(part: Part) -> Table:
    columns = {}
    for field, distinct in msgspec.convert(part.data, dict[str, list[Cell]]).items():
        codes = part.arrays[f"codes.{field}"]
        if codes.ndim != 1 or codes.dtype.kind != "u":
            raise ValueError(f"the column {field!r} is not a list of codes")
        columns[field] = list(map(distinct.__getitem__, codes.tolist()))
    return Table(columns)
