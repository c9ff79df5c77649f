"""The commands and code in the manual run.

With CI=true they run as a new user's would: from a built wheel, in an empty environment.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import venv
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest

from benchmarks.servers import free_port
from budwood.cli.main import COMMANDS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.*)")?\n((?s:.*?))^```', re.MULTILINE)


def blocks(page, language):
    return [code for kind, _, code in BLOCK.findall(page.read_text("utf-8")) if kind == language]


def run(*command, **options):
    """Run a command, and stop whatever it leaves running."""
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            output, _ = process.communicate(timeout=400)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 0, output
    return output


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Run a script with Budwood on the PATH."""
    programs = Path(sys.executable).parent
    if os.environ.get("CI") == "true":
        folder = tmp_path_factory.mktemp("install")
        venv.create(folder / "env", with_pip=True)
        programs = folder / "env" / "bin"
        pip = programs / "python", "-m", "pip"
        run(*pip, "wheel", "--no-deps", "--wheel-dir", folder, f"git+{ROOT.as_uri()}")
        [wheel] = folder.glob("*.whl")
        constraints = "--constraint", ROOT / "constraints.txt"
        run(*pip, "install", "--no-compile", *constraints, f"{wheel}[serve]")
        run(*pip, "check")
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    environment |= {"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
    # The trap keeps a failed script from leaving its server holding the pipe.
    start = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"
    return lambda script, folder: run("bash", "-ec", start + script, cwd=folder, env=environment)


def test_the_tutorial(shell, tmp_path):
    page = ROOT / "docs" / "tutorial.md"
    for _, name, content in BLOCK.findall(page.read_text("utf-8")):
        if name:
            (tmp_path / name).write_text(content, "utf-8")
    output = shell("".join(blocks(page, "sh")).replace("8000", str(free_port())), tmp_path)
    assert "use nothing new: 0 changed" in output
    assert "The Captain's Table does not have wifi" in output


def test_the_readme_shows_real_output(shell, tmp_path, restaurant):
    shutil.copytree(restaurant, tmp_path, dirs_exist_ok=True)
    page = ROOT / "README.md"
    assert blocks(page, "dm")[0] in (restaurant / "v2.dm").read_text("utf-8")
    [session] = blocks(page, "console")
    lines = session.splitlines()
    output = shell("\n".join(line[2:] for line in lines if line.startswith("$ ")), tmp_path)
    # The other lines depend on the trained weights, which differ between processors.
    for line in lines:
        if re.search(r"use nothing new|fire a rule|^  (intents|after|user) ", line):
            assert line in output
    [code] = blocks(page, "python")
    (tmp_path / "readme.py").write_text(code, "utf-8")
    assert shell("python readme.py", tmp_path).splitlines()[-1].startswith("No, ")


def test_the_embedding_guide(shell, tmp_path, restaurant_models):
    shutil.copytree(restaurant_models, tmp_path, dirs_exist_ok=True)
    code = "".join(blocks(ROOT / "docs" / "embedding.md", "python"))
    code += "import sys\nassert not {'torch', 'sklearn', 'lark'} & sys.modules.keys()\n"
    (tmp_path / "guide.py").write_text(code, "utf-8")
    assert "K42" in shell("python guide.py", tmp_path)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example_and_a_line_in_the_manual(budwood, command):
    assert "Example" in budwood(command, "--help").output
    assert f"| `{command}" in (ROOT / "docs" / "commands.md").read_text("utf-8")


def test_the_functions_behind_the_commands_exist():
    listed = re.findall(
        r"`(budwood\.[\w.]+)\.(\w+)`", (ROOT / "docs/commands.md").read_text("utf-8")
    )
    assert len(listed) >= len(COMMANDS) - 2
    for module, name in listed:
        assert callable(getattr(import_module(module), name))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    for target in re.findall(r"\]\((?!http)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
