"""Make the serving-only install of docs/deployment.md in a new environment, and book a table on it.

python -m benchmarks.serving_install
"""

import shutil
import subprocess
import time
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.servers import ROOT, Server, example_models

_WORDS = ("cheap italian food in the centre", "book a table for four at 7pm", "yes")


def install(folder: Path) -> Path:
    # From a copy, since setuptools leaves a build folder beside the source.
    source = folder / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    venv.create(folder / "venv", with_pip=True)
    python = folder / "venv" / "bin" / "python"
    for arguments in (["-r", "requirements-serve.txt"], ["--no-deps", "."]):
        subprocess.run([python, "-m", "pip", "install", "-q", *arguments], cwd=source, check=True)
    return python


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = example_models(Path(scratch))
        python = install(folder)
        packages = next(folder.glob("venv/lib/*/site-packages"))
        assert not any(packages.glob("torch*")) and not any(packages.glob("sklearn*"))
        size = sum(path.stat().st_size for path in packages.rglob("*")) / 2**20
        start = time.perf_counter()
        with Server(folder, "v3.bud", "--calls", "benchmarks.ledger", python=python) as server:
            answers = [server.turn("a", text=words) for words in _WORDS]
            seconds = time.perf_counter() - start
            assert answers[-1]["actions"] == ["book"], answers
            assert server.turn("a", user="request(phone)")["actions"] == ["inform(phone)"]
            assert server.request("GET", "/console/chat.js").status == 200
            cpu = server.metric("process_cpu_seconds_total")
            memory = server.metric("process_resident_memory_bytes") / 2**20
    print(f"{size:.0f} MB installed, {memory:.0f} MB resident")
    print(f"From start to a booking: {seconds:.1f} s, {cpu:.1f} CPU s")


if __name__ == "__main__":
    main()
