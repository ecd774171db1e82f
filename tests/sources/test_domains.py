import pytest
from sqlalchemy import select

from dualdiv.core.errors import InvalidInputError
from dualdiv.store.loading import read_state
from dualdiv.store.tables import items


def domain_of(store):
    with store.read() as connection:
        return read_state(connection).domain


@pytest.mark.parametrize(
    ("header", "domain"),
    [
        ("user_id,item_id,rating", None),
        ("customer_id,product_id,rating", "shop"),
        ("User-ID,ISBN,Book-Rating", "books"),
        ("userId,movieId,rating", "films"),
        ("user,artist,rating", "music"),
        ("user_id,item_id,plays", "music"),
    ],
)
def test_headings_say_what_the_items_are(store, load, write, header, domain):
    load(write("table.csv", f"{header}\nann,a,5\nbob,b,4\n"))
    assert domain_of(store) == domain


def test_a_stored_domain_outranks_a_hint_but_not_a_name(store, load, write, dualdiv):
    dualdiv("import", write("sales.csv", "customer_id,product_id,rating\nann,a,5\n"), "--domain", "books")
    load(write("more.csv", "customer_id,sku,rating\nbob,a,5\n"))
    assert domain_of(store) == "books"
    with pytest.raises(InvalidInputError, match="holds books, so it cannot take music"):
        load(write("plays.csv", "user,artist,plays\nann,Air,5\n"))


def test_a_title_does_not_displace_an_id_but_an_artist_does(store, load, write):
    load(write("titles.csv", "sku,title\n7,Blue\n"), write("plays.csv", "user,track_id,artist\nann,t1,Air\n"))
    with store.read() as connection:
        assert set(connection.execute(select(items.c.id, items.c.name))) == {("7", "Blue"), ("Air", "Air")}


def test_a_domain_must_be_built_in_or_configured(store, write, dualdiv, sqlite_settings):
    table = write("table.csv", "user_id,item_id,rating\nann,a,5\n")
    with pytest.raises(InvalidInputError, match=r"\[domains.wine\]"):
        dualdiv("import", table, "--domain", "wine")
    (sqlite_settings.data_dir / "dualdiv.toml").write_text('[domains.wine]\nitem = "wine"\nperson = "taster"')
    dualdiv("import", table, "--domain", "wine")
    assert domain_of(store) == "wine"
