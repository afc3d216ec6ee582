import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import kept_stores
import pytest

import moaac

KEPT = Path(__file__).parents[1] / "data" / "stores" / "format-1"


@pytest.fixture
def kept(tmp_path):
    return shutil.copytree(KEPT, tmp_path / "kept")


def rows_of(folder):
    with closing(sqlite3.connect(folder / "moaac.sqlite")) as db:
        return set(db.execute("SELECT * FROM trials"))


def test_a_kept_search_opens_whole(kept):
    result = moaac.load(kept / "search")
    assert result.statuses == {"ok": 35, "failed": 5} and len(result.incumbents) == 5
    assert result.pick("error").config == {"x": 0.245425233095, "kind": "scaled", "factor": 9}
    assert result.pick("error").performance["error"] == pytest.approx(0.04338523)
    assert len(result.trials.query("phase == 'validate'")) == 12
    assert moaac.write_report(kept / "search").is_file()


def test_a_kept_search_is_extended(kept):
    before = rows_of(kept / "search")
    assert kept_stores.search(kept / "search", 60).statuses.total() == 60
    assert before < rows_of(kept / "search")


def test_a_kept_search_that_was_killed_is_resumed(kept):
    with closing(sqlite3.connect(kept / "search" / "moaac.sqlite")) as db, db:
        db.execute("DELETE FROM trials WHERE position >= 25")
        db.execute("DELETE FROM configurations WHERE id NOT IN (SELECT config_id FROM trials)")
        db.execute("UPDATE searches SET stopped = '', incumbents = '[0]'")
    before = rows_of(kept / "search")
    assert kept_stores.search(kept / "search", 40).statuses.total() == 40
    assert before < rows_of(kept / "search")


def test_a_kept_campaign_opens_and_grows(kept):
    campaign, before = moaac.load(kept / "campaign"), rows_of(kept / "campaign")
    assert len(campaign.trials()) == 72
    assert campaign.pick().config == {"x": 0.640225185007, "kind": "scaled", "factor": 6}
    assert len(kept_stores.campaign(kept / "campaign", 2).trials("search")) == 3 * 2 * 12
    assert before < rows_of(kept / "campaign")
