import csv
import io

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from rxsift.reports.spreadsheet import safe_csv


def cells(rows):
    return list(csv.reader(io.StringIO(safe_csv(rows).decode("utf-8-sig"))))[1:]


def test_formulas_become_text_and_the_rest_is_kept():
    rows = pl.DataFrame({"text": ["=1+1", "\t@SUM(A1)", "a;-2", 'Mayagüez, "PR"'], "number": -1.5})
    assert cells(rows) == [[text, "-1.5"] for text in ("'=1+1", "' @SUM(A1)", "a;'-2", 'Mayagüez, "PR"')]


@given(st.text('=+-@\t\r\n ;,"a\u200b\uff1d'))
def test_no_text_can_start_a_formula_or_a_line(text):
    [[cell]] = cells(pl.DataFrame({"text": [text]}))
    assert cell.isprintable()
    assert not any(part.strip(' "').startswith(tuple("=+-@\uff1d")) for part in cell.split(";"))
