"""The package as users install it, away from the checkout."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.system
CHECKOUT = Path(__file__).parents[1]


def run(*command, folder, code=0):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == code, result.stderr[-3000:]
    return result.stdout + result.stderr


def new_environment(folder):
    venv.create(folder / "env", symlinks=True)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        folder / "env/bin/python",
        "install",
        "--quiet",
        "--no-compile",
    ]
    return pip, folder / "env/bin/rxsift"


def test_the_wheel_alone_builds_and_asks_for_the_train_extra(tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", CHECKOUT, folder=tmp_path)
    pip, rxsift = new_environment(tmp_path)
    run(*pip, "--constraint", CHECKOUT / "constraints.txt", next(tmp_path.glob("*.whl")), folder=tmp_path)
    run(rxsift, "synth", "--to", "raw", "--years", "2019", "--prescribers", "500", folder=tmp_path)
    assert "built" in run(rxsift, "build", "--raw", "raw", "--out", "tables", folder=tmp_path)
    for command in ("train", "leads", "backtest"):
        said = run(rxsift, command, "--data", "tables", "--out", "result", folder=tmp_path, code=2)
        assert 'pip install ".[train]"' in said


def test_the_demo_runs_from_a_git_url(tmp_path):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this copy is not a git repository")
    pip, rxsift = new_environment(tmp_path)
    run(*pip, "--no-deps", f"git+{CHECKOUT.as_uri()}", folder=tmp_path)
    # Lends this environment's libraries, but not its link to the checkout, which is itself a .pth file.
    (next(tmp_path.glob("env/lib/*/site-packages")) / "libraries.pth").write_text(
        sysconfig.get_path("purelib")
    )
    run(rxsift, "demo", "--prescribers", "2000", folder=tmp_path)
    assert "autoencoder" in (tmp_path / "demo/run/report.html").read_text()
    assert "no accusation" in (tmp_path / "demo/leads/leads.html").read_text()
