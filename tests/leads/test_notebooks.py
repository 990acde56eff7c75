import json
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def test_notebooks_are_stored_without_outputs():
    cells = [cell for file in NOTEBOOKS for cell in json.loads(file.read_text())["cells"]]
    assert len(NOTEBOOKS) == 3
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


@pytest.mark.system
@pytest.mark.parametrize(
    ("file", "expected"),
    list(zip(NOTEBOOKS, ["Oxycodone", "autoencoder, iteration 9", "the median is"], strict=True)),
    ids=[file.stem for file in NOTEBOOKS],
)
def test_a_notebook_runs_on_a_small_demo(file, expected, made_up_output, run_leads, tmp_path, monkeypatch):
    import nbclient
    import nbformat

    (tmp_path / "tables").symlink_to(made_up_output)
    (tmp_path / "leads").symlink_to(run_leads(made_up_output).folder)
    monkeypatch.setenv("RXSIFT_DEMO", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    notebook = nbclient.execute(nbformat.read(file, as_version=4), cwd=file.parent)
    assert expected in str([cell.get("outputs") for cell in notebook.cells])
