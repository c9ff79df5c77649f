import os
import stat
import subprocess
import sys

import pytest

from budwood.dsl.errors import InputError
from budwood.runtime.model.files import refuse_overwrite, write_whole


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "model.bud"
    path.write_bytes(b"old")
    return path


def write_in_child(path, body):
    code = (
        "import os, resource, sys\n"
        "from budwood.runtime.model.files import write_whole\n"
        f"with write_whole(sys.argv[1]) as file: {body}"
    )
    return subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)


def test_an_interrupted_write_leaves_only_the_old_file(old):
    with pytest.raises(KeyboardInterrupt), write_whole(old) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


def test_running_out_of_room_names_the_destination(old):
    body = "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); file.write(bytes(1000))"
    assert f"{old}: cannot be written: File too large" in write_in_child(old, body).stderr
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


def test_a_killed_writer_leaves_the_old_file_whole(old):
    child = write_in_child(old, "file.write(bytes(100_000)); os.kill(os.getpid(), 9)")
    assert child.returncode == -9
    assert old.read_bytes() == b"old"
    assert len(list(old.parent.iterdir())) == 2
    with write_whole(old):
        pass
    assert list(old.parent.iterdir()) == [old]


def test_a_writer_leaves_a_living_one_alone(old):
    with write_whole(old) as slow:
        slow.write(b"slow")
        with write_whole(old) as quick:
            quick.write(b"quick")
    assert old.read_bytes() == b"slow"


def test_replacing_keeps_permissions_and_links(old):
    old.chmod(0o600)
    link = old.with_name("current.bud")
    link.symlink_to(old)
    with write_whole(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (b"new", 0o600)


def test_a_new_file_has_the_usual_permissions(old):
    with write_whole(old.with_name("new")):
        pass
    assert old.with_name("new").stat().st_mode == old.stat().st_mode


@pytest.mark.parametrize(
    ("name", "cause"),
    [(".", "a folder"), ("pipe", "a device"), ("absent/out", "its folder does not exist")],
)
def test_an_impossible_destination_is_explained(tmp_path, name, cause):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match=cause), write_whole(tmp_path / name):
        pass
    with pytest.raises(InputError, match=cause):
        refuse_overwrite(tmp_path / name, [])


def test_an_input_is_recognised_by_any_path_or_link(old):
    old.with_name("soft").symlink_to(old)
    old.with_name("hard").hardlink_to(old)
    for name in ("soft", "hard", f"../{old.parent.name}/model.bud"):
        with pytest.raises(InputError, match="would overwrite the input"):
            refuse_overwrite(old.parent / name, [None, old.with_name("absent"), old])
    refuse_overwrite(old.with_name("other"), [old])
