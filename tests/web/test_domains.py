"""Data that is neither music nor films is never spoken of as if it were."""

import re
from contextlib import closing

import pytest

from dualdiv.core.settings import Settings
from dualdiv.service.building import build
from dualdiv.sources.choices import ImportOptions
from dualdiv.sources.reading import read_paths
from dualdiv.sources.writing import write_batches
from dualdiv.store.database import Database
from tests.api.servers import catalogue, serving
from tests.web.browser import open_tab, pick

FOREIGN = re.compile(r"\b(artists?|music|listen\w*|played|plays?|heard|films?|viewers?|viewing|spotify)\b", re.I)


def texts(reply):
    """Every text in a reply but the names of fields and of styles, which are the same in each domain."""
    if isinstance(reply, dict):
        return texts(list(reply.values()))
    return [text for each in reply for text in texts(each)] if isinstance(reply, list) else [str(reply)]


@pytest.fixture(scope="module")
def bookshop(tmp_path_factory):
    folder, batch = tmp_path_factory.mktemp("books"), catalogue()
    books = [f"{item['id']},Book {item['id']},{item['tags'][0]}" for item in batch["items"]]
    ratings = [f"{row['user_id']},{row['item_id']},{4 + row['plays'] % 2}" for row in batch["preferences"]]
    (folder / "books.csv").write_text("\n".join(["isbn,title,tags", *books]))
    (folder / "ratings.csv").write_text("\n".join(["user_id,isbn,rating", *ratings]))
    settings = Settings(data_dir=folder / "data")
    with closing(Database(settings)) as database:
        write_batches(database, read_paths(sorted(folder.glob("*.csv")), ImportOptions(public=True))[0])
    build(settings, keep_weights=True)
    with serving(settings) as client:
        yield client


def test_replies_speak_of_books(bookshop):
    paths = ["server", "model", "items/i1/similar", "users/u1/tastes", "users/u1/recommendations?explanations=8"]
    paths += [f"users/u1/explanations/i{number}" for number in range(0, 96, 5)]
    said = [text for path in paths for text in texts(bookshop.get(f"/v1/{path}").raise_for_status().json())]
    assert [text for text in said if FOREIGN.search(text)] == []
    assert any("books you liked" in text for text in said)


def test_the_page_speaks_of_books(bookshop, visit):
    seen = [visit("/", bookshop).content()]
    assert "Pick a reader" in seen[0]
    page = visit("/?user=u1", bookshop)
    for view in ("List", "Now", "Compare", "Tastes", "Model", "Why not…?"):
        open_tab(page, view)
        seen.append(page.content())
    pick(page, "Ask about any book", "Book i90")
    seen.append(page.content())
    assert FOREIGN.findall(re.sub(r'data-focus="[^"]*"', "", " ".join(seen))) == []
