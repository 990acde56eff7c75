"""Prints the data dictionary. `make docs` keeps docs/dictionary.md up to date with it."""

from rxsift.tables.columns import REJECTED_COLUMNS, TABLES

_INTRODUCTION = """\
# Data dictionary

Generated from `src/rxsift/tables/columns.py` by `make docs`. Names are CMS's, in lower case. A null is a
value that CMS suppressed, or that the file lacks; it never means zero. `year` comes from the folder's name.
No table holds a name, a street address, a birth date or race.
"""
_NOTES = {
    "provider_year": (
        "One row per NPI and year, from either file. The papers' table is the rows where `in_drug_file` and "
        "`in_provider_file` both hold, and their 82 features are ticked. The aggregates count a blank "
        "`tot_benes` as 5, leave out other blanks, and are null without drug rows. Type and state come from "
        "the provider file or, where it has none, are the first in sort order among the drug rows."
    ),
    "provider_drug": "One row per NPI, year, brand and generic name, unless the raw file has differing ones.",
    "exclusions": "One row per NPI, code and date, of any code, from every LEIE file.",
    "rejected_rows": "Only with `--bad-rows set-aside`. Plain Parquet, in `source=YEAR` or `source=leie`.",
}


def data_dictionary() -> str:
    sections = [_INTRODUCTION]
    for table, columns in (TABLES | {"rejected_rows": REJECTED_COLUMNS}).items():
        has_features = table == "provider_year"
        rows = [["Column", "Type", "Meaning", "Feature"], ["---"] * 4] + [
            [f"`{column.name}`", str(column.dtype).lower(), column.meaning, "✓" * column.feature]
            for column in columns
        ]
        lines = "".join(f"| {' | '.join(row if has_features else row[:3])} |\n" for row in rows)
        sections.append(f"## {table}\n\n{_NOTES[table]}\n\n{lines}")
    return "\n".join(sections)


if __name__ == "__main__":
    print(data_dictionary(), end="")
