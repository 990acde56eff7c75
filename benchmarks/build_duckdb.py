"""The fastest single-machine peer, and the tests' oracle."""

from pathlib import Path

import duckdb
import peer_sql


def build_duckdb(raw: Path, out: Path) -> None:
    """Build the three tables with DuckDB."""
    years, lists = peer_sql.find_files(raw)
    out.mkdir(parents=True, exist_ok=True)
    with duckdb.connect(
        config={"preserve_insertion_order": False, "temp_directory": str(out / ".spill")}
    ) as db:

        def write(query: str, folder: str) -> None:
            (out / folder).mkdir(parents=True, exist_ok=True)
            db.sql(query).write_parquet(str(out / folder / "part.parquet"), compression="zstd")

        def load(table: str, path: Path, columns: list[str]) -> None:
            present = peer_sql.header(path)
            types = {name: peer_sql.sql_type(name) if name in columns else "STRING" for name in present}
            source = "read_csv($path, columns = $types, header = true, auto_detect = false, escape = '\"')"
            db.execute(
                f"CREATE OR REPLACE TABLE {table} AS {peer_sql.cleaned(source, columns, present)}",
                {"path": str(path), "types": types},
            )
            # Only rows whose hash repeats are compared in full, which is quicker than DISTINCT on all.
            row_hash = f"hash({', '.join(columns)})"
            db.execute(f"""
                DELETE FROM {table} WHERE rowid IN (
                    SELECT rowid FROM {table}
                    WHERE npi IN (SELECT any_value(npi) FROM {table} GROUP BY {row_hash} HAVING count(*) > 1)
                    QUALIFY row_number() OVER (PARTITION BY {", ".join(columns)}) > 1)""")

        db.execute("SET enable_progress_bar = false")
        db.read_csv(str(peer_sql.MERGES), header=True).create("merges")
        exclusions = peer_sql.exclusions(
            "read_csv($lists, all_varchar = true, union_by_name = true)", "strptime({}, '%Y%m%d')::DATE"
        )
        db.execute(f"CREATE TABLE exclusions AS {exclusions}", {"lists": list(map(str, lists))})
        db.execute(f"CREATE TABLE fraud_ends AS {peer_sql.FRAUD_ENDS}")
        write("FROM exclusions", "exclusions")
        for year, files in years.items():
            load("drugs", files["drug"], peer_sql.DRUG_COLUMNS)
            load("providers", files["provider"], peer_sql.PROVIDER_COLUMNS)
            write("FROM drugs", f"provider_drug/year={year}")
            write(peer_sql.provider_year(year, "median({0})"), f"provider_year/year={year}")
            db.execute("DROP TABLE drugs; DROP TABLE providers")


if __name__ == "__main__":
    peer_sql.run_script(build_duckdb)
