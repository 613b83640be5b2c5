import pytest

from docs.refresh_tables import PAGES, refreshed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_reference_tables_match_the_code(page):
    text = page.read_text("utf-8")
    assert refreshed(text) == text, "run python docs/refresh_tables.py"
