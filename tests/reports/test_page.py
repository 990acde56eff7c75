"""The leads page, in a real browser."""

import shutil

import polars as pl
import pytest

from rxsift.build.job import build
from rxsift.build.settings import BuildSettings
from rxsift.synthetic.job import synth
from rxsift.synthetic.settings import SynthSettings

pytestmark = pytest.mark.system

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><b>Rx&amp;"


@pytest.fixture(scope="module")
def report(run_leads, spark, tmp_path_factory):
    raw, tables = tmp_path_factory.mktemp("raw"), tmp_path_factory.mktemp("tables")
    synth(SynthSettings(to=raw, years="2018-2019", prescribers=5500))
    build(BuildSettings(raw=raw, out=tables))
    for file in (tables / "provider_drug").rglob("*.parquet"):
        pl.read_parquet(file.read_bytes()).with_columns(
            pl.col("brnd_name").replace("Januvia", MARKUP)
        ).write_parquet(file)
    return run_leads(tables, top=5000)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, report):
    """Fails its test if the page logs an error or asks for anything but itself."""
    page, problems = browser.new_page(viewport={"width": 1400, "height": 900}, offline=True), []
    address = (report.folder / "leads.html").as_uri()
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url == address or problems.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert problems == []


def npis(page):
    return [int(text) for text in page.locator("#list tbody td:nth-child(2)").all_text_contents()]


def test_all_5000_leads_can_be_reached(page, report):
    assert page.inner_text("#count") == "5,000 of 5,000"
    while page.is_visible("#more"):
        page.click("#more")
    assert npis(page) == report.rows["npi"].to_list()


def test_sorting_is_by_number_and_covers_the_whole_list(page, report):
    for descending in True, False:
        page.click("#list th:has-text('Drug costs')")
        assert npis(page) == report.rows.sort("tot_drug_cst", descending=descending)["npi"][:100].to_list()


def test_search_and_filters(page, report):
    last = report.rows["npi"][-1]
    page.fill("#search", str(last))
    assert npis(page) == [last]
    page.fill("#search", "no such thing")
    assert (npis(page), page.is_visible("#case")) == ([], False)
    page.fill("#search", "DENTIST")
    page.select_option("#state", "FL")
    assert (
        npis(page)
        == report.rows.filter(prscrbr_type="Dentist", prscrbr_state_abrvtn="FL")["npi"][:100].to_list()
    )


def test_a_lead_opens_by_mouse_and_by_keyboard(page, report):
    page.locator("#list tbody tr").nth(4).click()
    lead, shown = report.rows.row(4, named=True), page.text_content("#case")
    for text in str(lead["npi"]), f"${lead['tot_drug_cst']:,.0f}", *lead["reasons"][0]["text"].split("; "):
        assert text in shown
    assert page.get_attribute("#case a", "href") == lead["registry_url"]
    page.keyboard.press("ArrowDown")
    assert str(report.rows["npi"][5]) in page.inner_text("#case h2")


def test_markup_in_a_drugs_name_stays_text(page):
    page.fill("#search", "onerror")
    assert MARKUP in page.text_content("#case")
    assert page.locator("img, b").count() == 0
    assert page.title() == "Part D leads for 2019 · rxsift"


def test_the_second_list(page, report):
    page.click("text=Claims while excluded")
    expected = pl.read_parquet(report.folder / "claims_while_excluded.parquet")
    assert npis(page) == expected["npi"].to_list() != []
    assert expected["exclusions"][0][0]["text"] in page.text_content("#case")
