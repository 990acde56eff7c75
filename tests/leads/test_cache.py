import errno
import io

import polars as pl

from rxsift.leads.cache import Cache
from rxsift.runtime.storage import Location
from rxsift.tables.output import Output


def kept(cache, value):
    """What the cache gives, if `value` is what would be computed."""
    return cache.table("ranking", (), lambda: pl.DataFrame({"x": [value]})).collect().item()


def test_a_full_disk_only_costs_the_cache(made_up_output, tmp_path, monkeypatch, capsys):
    class FullDisk(io.RawIOBase):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Location, "create", lambda _: FullDisk())
    cache = Cache(Output(made_up_output), tmp_path)
    assert [kept(cache, 1), kept(cache, 2)] == [1, 2]
    assert "No space left" in capsys.readouterr().err


def test_a_cache_that_is_a_file_is_left_alone(made_up_output, tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert kept(Cache(Output(made_up_output), tmp_path / "notes"), 1) == 1
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_damaged_entry_is_made_again(made_up_output, tmp_path):
    cache = Cache(Output(made_up_output), tmp_path)
    assert [kept(cache, 1), kept(cache, 2)] == [1, 1]
    [file] = tmp_path.rglob("*.parquet")
    file.write_bytes(file.read_bytes()[:-20])
    assert [kept(cache, 3), kept(cache, 4)] == [3, 3]


def test_any_file_of_the_package_is_in_the_key_and_only_our_files_go(made_up_output, tmp_path, monkeypatch):
    data = tmp_path / "package" / "new" / "deep" / "drugs.csv"
    data.parent.mkdir(parents=True)
    data.write_text("a")
    monkeypatch.setattr("rxsift.leads.cache.files", lambda _: tmp_path / "package")
    assert kept(Cache(Output(made_up_output), tmp_path), 1) == 1
    [old] = tmp_path.rglob("*.parquet")
    mine = [old.with_name("mine.parquet"), old.parents[1] / "notes" / old.name, old.parents[1] / "memo"]
    for file in mine:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    data.write_text("b")
    assert kept(Cache(Output(made_up_output), tmp_path), 2) == 2
    assert not old.exists()
    assert all(file.exists() for file in mine)
