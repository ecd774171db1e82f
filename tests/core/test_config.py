import re
from pathlib import Path

import pytest

from dualdiv import DualDiv, InvalidInputError
from dualdiv.core.config import Config, load_config
from dualdiv.core.domains import BUILT_IN, Words
from dualdiv.core.settings import Settings
from tests.api.servers import fill_and_build

PAGE = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text(encoding="utf-8")


def loaded(folder, text, encoding="utf-8"):
    (folder / "dualdiv.toml").write_bytes(text.encode(encoding))
    return load_config(Settings(data_dir=folder))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('domian = "books"', "domian: There is no such key. Did you mean `domain`?"),
        ("domain = 3", "domain: Input should be a valid string"),
        ('domain = "wine"', "There is no domain 'wine'"),
        ('[domains.wine]\nitem = "wine"', "domains.wine.person: Field required"),
        ('[domains.books]\npeopel = "members"', "domains.books.peopel: There is no such key. Did you mean `people`?"),
        ('[domains.books]\nitem = ""', "domains.books.item: String should have at least 1 character"),
        ("domain = books", "line 1"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InvalidInputError) as error:
        loaded(tmp_path, text)
    assert str(error.value).startswith(str(tmp_path / "dualdiv.toml"))
    assert cause in str(error.value)


def test_the_file_is_optional_unless_it_is_named(tmp_path):
    assert load_config(Settings(data_dir=tmp_path)) == Config()
    with pytest.raises(InvalidInputError, match=r"missing\.toml cannot be read"):
        load_config(Settings(data_dir=tmp_path, config=tmp_path / "missing.toml"))


def test_words_are_laid_over_a_built_in_domain_as_windows_saves_them(tmp_path):
    words = loaded(tmp_path, '[domains.music]\r\nitem = "album"\r\n', "utf-8-sig").words_of("music")
    assert (words.items, words.an_item, words.people) == ("albums", "an album", "listeners")


def test_the_manual_s_domain_words_every_sentence(sqlite_settings):
    fill_and_build(sqlite_settings)
    (sqlite_settings.data_dir / "dualdiv.toml").write_text(re.findall(r"```toml\n(.*?)```", PAGE, re.S)[0])
    with DualDiv(sqlite_settings.data_dir) as engine:
        said = " ".join(each["text"] for item in engine.recommend("u1", n=30)["items"] for each in item["explanations"])
    assert "a recipe you cook" in said
    assert not re.search("artist|listen|music", said)


def test_the_manual_lists_every_key_word_and_domain():
    for name in [*Config.model_fields, *Words.model_fields, *BUILT_IN]:
        assert re.search(rf"`\[?{name}\b", PAGE), name
