import pytest
from prescribing import FIRST_NPI, build_years, peers

from rxsift.tables import output as output_module
from rxsift.tables.remembering import RememberingOutput

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def output(tmp_path):
    return build_years(tmp_path, {2018: peers(3), 2019: peers(4)})


def test_it_gives_what_a_plain_read_does(output):
    remembering = RememberingOutput(output, 2019)
    for years in [2019], [2018], None:
        for columns in ["tot_clms"], ["year", "tot_clms", "npi", "npi"], ["year"], None:
            for npis in [FIRST_NPI + 3, FIRST_NPI + 1, 1], None, [FIRST_NPI + 3], []:
                asked = "provider_year", years, columns, npis
                assert remembering.read(*asked).equals(output.read(*asked)), asked


def test_a_column_is_read_once(output, monkeypatch):
    remembering = RememberingOutput(output, 2019)
    remembering.read("provider_year", [2019], ["npi", "tot_clms"])
    monkeypatch.delattr(output_module, "read_file")
    assert remembering.read("provider_year", [2019], ["tot_clms"]).rows() == [(1000, 2019)] * 4
    assert remembering.read("provider_year", [2019], ["tot_clms"], [FIRST_NPI]).rows() == [(1000, 2019)]


def test_the_columns_of_two_builds_are_never_mixed(output, tmp_path):
    remembering = RememberingOutput(output, 2019)
    remembering.read("provider_year", [2019], ["npi", "tot_clms"])
    build_years(tmp_path, {2019: peers(4, drugs={"Subsys": (20, 900)}, tot_benes=7)})
    rows = remembering.read("provider_year", [2019], ["tot_clms", "tot_benes"])
    assert rows.rows() == [(1020, 7, 2019)] * 4
