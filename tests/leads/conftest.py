import json
import shutil
from types import SimpleNamespace

import polars as pl
import pytest

from rxsift.commands.leads import leads
from rxsift.leads.settings import LeadsSettings


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def run_leads(cache, tmp_path_factory):
    def run(data, **settings):
        folder = tmp_path_factory.mktemp("leads")
        leads(LeadsSettings(data=data, out=folder, cache=cache, **settings))
        return SimpleNamespace(rows=pl.read_parquet(folder / "leads.parquet"), folder=folder)

    return run


@pytest.fixture(scope="session")
def everyone(run_leads, made_up_output):
    """The whole ranking of 2017."""
    return run_leads(made_up_output, year=2017, top=10**6, include_excluded=True).rows


@pytest.fixture
def copied(made_up_output, tmp_path):
    """A copy of the build, and `edit`, which rewrites the files under one of its folders."""
    root = shutil.copytree(made_up_output, tmp_path / "tables")

    def edit(folder, change):
        files = list((root / folder).rglob("*.parquet"))
        assert files
        for file in files:
            change(pl.read_parquet(file.read_bytes())).write_parquet(file)
        if "year=" not in str(files[0]):  # readers check a table's rows against the manifest
            manifest = json.loads((root / "manifest.json").read_text())
            manifest["rows"] = manifest.get("rows", {}) | {folder: pl.read_parquet(files[0]).height}
            (root / "manifest.json").write_text(json.dumps(manifest))

    return SimpleNamespace(root=root, edit=edit)
