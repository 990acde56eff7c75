"""Readers check the tables against the manifest, and a build repairs them."""

import shutil

import polars as pl
import pytest
from raw_files import DRUG_ROWS, DRUGS, PROVIDERS, as_csv, contents, run_build, write_raw

from rxsift.errors import RxsiftError
from rxsift.tables import output as output_module

pytestmark = pytest.mark.usefixtures("in_process")
DAMAGE = {
    "truncated": lambda file: file.write_bytes(file.read_bytes()[:-9]),
    "emptied": lambda file: file.write_bytes(b""),
    "deleted": lambda file: file.unlink(),
    "short of a row": lambda file: pl.read_parquet(file.read_bytes()).head(1).write_parquet(file),
}


@pytest.fixture
def raw(tmp_path):
    return write_raw(tmp_path / "raw")


@pytest.fixture
def output(raw, tmp_path):
    return run_build(raw, tmp_path / "out")


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("table", ["provider_year", "provider_drug", "exclusions"])
def test_damage_is_named_by_readers_and_repaired_by_a_build(raw, output, tmp_path, table, damage):
    expected = contents(output)
    DAMAGE[damage](next((tmp_path / "out" / table).rglob("*.parquet")))
    with pytest.raises(RxsiftError, match=f"{table}.*rxsift build again"):
        output.read(table)
    assert contents(run_build(raw, tmp_path / "out")) == expected


def test_a_damaged_year_without_raw_files_stops_the_build(raw, output, tmp_path):
    shutil.rmtree(tmp_path / "out/provider_drug")
    for name in DRUGS, PROVIDERS:
        (raw / name).rename(raw / name.replace("DY19", "DY18"))
    with pytest.raises(RxsiftError, match="tables of 2019 are damaged"):
        run_build(raw, tmp_path / "out")


def test_unknown_names_are_refused(output):
    with pytest.raises(RxsiftError, match="no column 'tot_claims'; try 'tot_clms'"):
        output.read("provider_year", columns=["npi", "tot_claims"])
    with pytest.raises(RxsiftError, match="no table 'providers'; choose from provider_year"):
        output.read("providers")
    assert output.read("provider_year", columns=["year"]).rows() == [(2019,)] * 3


def test_an_open_output_survives_a_rebuild_between_reads_and_during_one(raw, output, tmp_path, monkeypatch):
    def rebuild(rows):
        (raw / DRUGS).write_bytes(as_csv(DRUG_ROWS[: rows + 1]))
        run_build(raw, tmp_path / "out")

    def rebuild_then_read(*arguments):
        monkeypatch.undo()
        rebuild(2)
        return output_module.read_file(*arguments)

    rebuild(3)
    assert output.read("provider_drug").height == 3
    monkeypatch.setattr(output_module, "read_file", rebuild_then_read)
    assert output.read("provider_drug").height == 2
