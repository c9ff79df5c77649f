import json
import struct
import subprocess
import sys
import zipfile
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.fuzz_files import repack, small_model, unpack
from budwood.compiler.table import Table
from budwood.dsl.errors import InputError
from budwood.runtime.model.bud import load_model, save_model
from budwood.runtime.model.network import Network
from budwood.runtime.model.part import Part

MODEL = small_model()


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "good.bud"
    save_model(MODEL, path)
    return path


@pytest.fixture(scope="module")
def bad(good):
    return good.with_name("bad.bud")


def contents(model):
    """Everything in a model, with a difference between 1, 1.0 and True."""
    arrays = {**model.network.weights, **model.language.arrays}
    return repr(
        [model.program, model.table, model.lineage, model.id, model.network.blocks]
        + [model.language.data]
        + [(name, arrays[name].dtype, arrays[name].tolist()) for name in sorted(arrays)]
    )


def test_a_model_round_trips_in_repeatable_bytes(good, tmp_path):
    loaded = load_model(good)
    assert contents(loaded) == contents(MODEL)
    save_model(loaded, tmp_path / "again.bud")
    assert (tmp_path / "again.bud").read_bytes() == good.read_bytes()
    assert {name.rpartition(".")[2] for name in unpack(good)} == {"json", "safetensors"}


@pytest.mark.parametrize(
    "changes",
    [
        {"language": Part({}, {"a": np.arange(6.0).reshape(2, 3).T, "b": np.array(7)})},
        {"language": Part({}, {})},
        {"table": Table({name: [] for name in MODEL.table.columns})},
        {"table": Table({name: list(map(str, range(300))) for name in MODEL.table.columns})},
        {"table": None, "program": MODEL.program.model_copy(update={"entities": None})},
    ],
)
def test_unusual_parts_round_trip(tmp_path, changes):
    model = replace(MODEL, **changes)
    save_model(model, tmp_path / "m.bud")
    assert contents(load_model(tmp_path / "m.bud")) == contents(model)


def test_a_model_cut_short_is_refused(good, bad):
    whole = good.read_bytes()
    for length in range(2, len(whole), 97):
        bad.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"bad\.bud: the model is damaged.*cut short"):
            load_model(bad)


@given(st.data())
def test_a_changed_byte_never_changes_what_is_loaded(good, bad, data):
    content = bytearray(good.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    bad.write_bytes(content)
    with suppress(InputError):
        assert contents(load_model(bad)) == contents(MODEL)


@given(st.data())
def test_nonsense_under_valid_checksums_gives_a_model_or_a_message(good, bad, data):
    files = unpack(good)
    name = data.draw(st.sampled_from(sorted(files.keys() - {"manifest.json"})))
    at = data.draw(st.integers(0, len(files[name])))
    noise = data.draw(st.binary(max_size=2) | st.sampled_from([b"9", b"[", b'"', b"null"]))
    repack(bad, files | {name: files[name][:at] + noise + files[name][at + 1 :]}, reseal=True)
    with suppress(InputError):
        assert load_model(bad).id == MODEL.id


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("entities.json", b"Uno", b"Due", "entities.json does not match its checksum"),
        ("manifest.json", b'"seed": 3', b'"seed": 4', "manifest.json does not match its checksum"),
        ("manifest.json", b'"format_version": 1', b'"format_version": 2', "version 2.*upgrade"),
    ],
)
def test_an_edited_model_is_refused(good, bad, name, old, new, message):
    files = unpack(good)
    repack(bad, files | {name: files[name].replace(old, new)})
    with pytest.raises(InputError, match=message):
        load_model(bad)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("network.json", b'"hello"', b'"howdy"', "names howdy, which the program lacks"),
        ("network.json", b'"hello",', b"", "outputs are not its actions"),
        ("program.json", b'"tags":"Tags"', b'"kinds":"Tags"', "columns are not the program's"),
        ("entities.json", b'"Uno",', b"", "a part of it is missing"),
    ],
)
def test_parts_that_do_not_fit_are_refused(good, bad, name, old, new, message):
    files = unpack(good)
    repack(bad, files | {name: files[name].replace(old, new)}, reseal=True)
    with pytest.raises(InputError, match=message):
        load_model(bad)


def test_other_files_are_told_from_models(tmp_path):
    (tmp_path / "bot.dm").write_text("domain d")
    (tmp_path / "empty.bud").touch()
    repack(tmp_path / "sheet.xlsx", {"a.xml": b""})
    for name, message in [
        ("bot.dm", "a bot's source, not a model"),
        ("empty.bud", "not a Budwood model"),
        ("sheet.xlsx", "not a Budwood model"),
        ("absent.bud", "No such file"),
        (".", "Is a directory"),
    ]:
        with pytest.raises(InputError, match=message):
            load_model(tmp_path / name)


def claim_size(path, size, *, packed=False):
    """Change the size that the zip's directory gives for its last file."""
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + (20 if packed else 24), size)
    path.write_bytes(content)


def test_a_model_over_the_limit_is_refused_before_it_is_unpacked(good, bad):
    bad.write_bytes(good.read_bytes())
    claim_size(bad, 2**31 + 1)
    with pytest.raises(InputError, match="the limit for a model is 2 GB"):
        load_model(bad)


def test_a_file_smaller_than_it_claims_is_refused_before_memory_is_set_aside(good, bad):
    bad.write_bytes(good.read_bytes())
    claim_size(bad, 2**30)
    claim_size(bad, 2**30, packed=True)
    with pytest.raises(InputError, match="claim to be larger than the file"):
        load_model(bad)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_file_larger_than_it_claims_is_refused(bad, method):
    with zipfile.ZipFile(bad, "w", method) as packed:
        packed.writestr("manifest.json", b" " * 2**20 + json.dumps({"format_version": 9}).encode())
    claim_size(bad, 100)
    with pytest.raises(InputError, match="damaged or altered"):
        load_model(bad)


def test_a_diverged_network_does_not_replace_a_good_model(good):
    weights = MODEL.network.weights | {"output_bias": np.full(2, np.nan, np.float32)}
    with pytest.raises(InputError, match="not finite"):
        save_model(replace(MODEL, network=Network(MODEL.network.blocks, weights)), good)
    assert contents(load_model(good)) == contents(MODEL)


def test_loading_imports_nothing_heavy(good):
    code = (
        "import sys; from budwood.runtime.model.bud import load_model; load_model(sys.argv[1]);"
        "print(*{'torch', 'sklearn', 'lark'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code, good]).strip() == b""
