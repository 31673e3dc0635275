"""Both reports in headless Chromium: at a desk, on a phone and on paper."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from cascadelib import datasets
from cascadelib.hautaniemi.synthetic import drug_screen

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), ""
)
pytestmark = pytest.mark.skipif(not BROWSER, reason="there is no Chromium on PATH")
MARKUP = "</script><img src=x>&lt;"  # a name that must stay text
A4 = 688  # CSS pixels between the page's margins
MAIN_TABLE = {"network": "links", "tree": "rules"}


@pytest.fixture(scope="module", params=["network", "tree"])
def report(request, command, tmp_path_factory):
    folder, kind = tmp_path_factory.mktemp("browser"), request.param
    if kind == "network":
        table = pd.concat([datasets.hepg2(), datasets.primary_hepatocytes()])
        table = table[table["readout"].isin(["AKT", "ERK12", "IKB", "p38", "HSP27", "JNK12"])]
        table, options = table.replace({"readout": {"AKT": MARKUP}}), []
    else:
        table = drug_screen().drop(columns=["RSK", "apoptosis"]).rename(columns={"ERK": MARKUP})
        options = ["--response", "mitosis", "--dose", "dose", "--group", "drug"]
    table.to_csv(folder / "data.csv", index=False)
    done = command(kind, folder / "data.csv", "--out", folder / kind, *options)
    assert done.returncode == 0, done.stderr
    return folder / kind


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def page(browser, report):
    """The open report. Nothing in a test may raise an error, break the policy or fetch a file."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda asked: asked.is_navigation_request() or faults.append(asked.url))
    page.goto((report / "report.html").as_uri())
    yield page
    page.close()
    assert faults == []


def saved(report, name):
    return pd.read_csv(report / "tables" / f"{name}.csv", keep_default_na=False)


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


def test_it_opens_briefly_and_ends_with_methods(page, report):
    headings = page.locator("h2").all_inner_texts()
    assert (headings[:2], headings[-1]) == (["Findings", "Contents"], "Methods")
    assert page.locator("nav a").all_inner_texts() == headings[2:]
    assert page.locator("#findings img").count() == 1
    assert 2 <= page.locator("#findings li").count() <= 8
    for link in page.locator("a").all():
        target = link.get_attribute("href")
        assert page.locator(target).count() if target[0] == "#" else (report / target).is_file()


def test_every_table_is_whole(page, report):
    for table in page.locator("[data-table]").all():
        rows = len(saved(report, table.get_attribute("data-table")))
        expect(table).to_contain_text(f"1 to 10 of {rows:,} rows" if rows > 10 else ".csv")
        expect(table.locator("tbody tr")).to_have_count(min(rows, 10))


def test_a_search_finds_users_text_as_text(page, report):
    name = MAIN_TABLE[report.name]
    has_name = saved(report, name).apply(lambda row: MARKUP in " ".join(map(str, row)), axis=1)
    table = page.locator(f"[data-table={name}]")
    table.get_by_role("searchbox").fill(MARKUP)
    expect(table.locator("tbody tr")).to_have_count(min(sum(has_name), 10))
    expect(table.locator("tbody tr").first).to_contain_text(MARKUP)


def test_numbers_sort_as_numbers(page, report):
    name = MAIN_TABLE[report.name]
    numbers = saved(report, name).select_dtypes("number")
    column = numbers.nunique().idxmax()
    table = page.locator(f"[data-table={name}]")
    index = [text.strip() for text in table.locator("th").all_inner_texts()].index(column)
    table.locator("th").nth(index).click()
    expect(table.locator("th").nth(index)).to_have_attribute("aria-sort", "ascending")
    shown = table.locator(f"td:nth-child({index + 1})").all_inner_texts()
    assert [*map(float, shown)] == pytest.approx(sorted(numbers[column])[:10], rel=0.006)


def test_a_row_opens_its_measurements(page, report):
    name = MAIN_TABLE[report.name]
    row, behind = saved(report, name).tail(1), saved(report, f"{name}_measurements")
    keys = ["cell_line", "readout" if name == "links" else "rule"]
    table = page.locator(f"[data-table={name}]")
    if table.get_by_label("Last").count():
        table.get_by_label("Last").click()
    table.locator("td button").last.click()
    count = len(behind.merge(row[keys]))
    expect(page.locator("dialog tbody tr")).to_have_count(min(count, 25))
    expect(page.locator("dialog strong")).to_contain_text(str(row[keys[1]].item()))


def test_on_a_phone_nothing_overflows_and_figures_enlarge(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert overflow(page) <= 0
    page.locator("#findings img").click()
    enlarged = page.locator("dialog img")  # at 150 dots an inch, where 7 points are 14 pixels
    assert enlarged.bounding_box()["width"] >= enlarged.evaluate("x => x.naturalWidth") > 375
    page.get_by_role("button", name="Close").click()
    expect(page.locator("dialog")).to_be_hidden()


def test_in_print_every_column_fits_the_paper(page, report):
    page.set_viewport_size({"width": A4, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    name = MAIN_TABLE[report.name]
    expect(page.locator(f"[data-table={name}] tbody tr")).to_have_count(len(saved(report, name)))
    edges = page.locator("th").evaluate_all("all => all.map(x => x.getBoundingClientRect().right)")
    assert (max(edges) <= A4, overflow(page) <= 0) == (True, True)
    assert page.pdf(format="A4").startswith(b"%PDF")
