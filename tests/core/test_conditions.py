import pytest

from dualdiv.core.attributes import Schema
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.options import ListOptions
from dualdiv.core.terms import terms_of

SCHEMA = Schema({"year": "number", "author": "text", "licensed": "list", "added": "date", "user.country": "text"})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            {"where": "year < 1950 and autor = 'x'"},
            "where: at character 17, there is no attribute autor. Did you mean author?",
        ),
        ({"where": "licensed = user.contry"}, "Did you mean user.country?"),
        ({"where": "licensed = DE"}, "Text needs quotes"),
        ({"where": "year < '1950'"}, "at character 8, year is a number, but '1950' is text"),
        ({"where": "added > 2020"}, "added is a date, such as 2024-09-19, but 2020 is a number"),
        ({"where": "added > 2020-01-01"}, "at character 9"),
        ({"where": "author > 'M'"}, "takes only =, != and in"),
        ({"where": "author = licensed"}, "only with a constant or a user's attribute"),
        ({"where": "year"}, "year is a number, but true is true or false"),
        ({"where": "year <"}, "at character 7, the condition ends too soon"),
        ({"where": "author = 'Le Guin"}, 'at character 10, "\'Le Guin" is not expected. This quote is never closed'),
        ({"where": "year = null"}, "Write `is null`"),
        ({"where": "year = 1; drop table items"}, "at character 9"),
        ({"where": "__import__('os')"}, "at character 1"),
        ({"where": "year + 1 > 2"}, "at character 6"),
        ({"where": "(" * 900 + "year = 1" + ")" * 900}, "nests at most 20 deep"),
        ({"where": "not " * 490 + "year = 1"}, "nests at most 20 deep"),
        ({"where": " or ".join(["year=1"] * 51)}, "at most 50 comparisons"),
        ({"boost": "year > 1"}, "boost: give a factor"),
        ({"boost": "0:year > 1"}, "boost: give a factor"),
        ({"boost": "2:yeer > 1"}, "boost: at character 3, there is no attribute yeer. Did you mean year?"),
        ({"at_most": "author:0"}, "at_most: give an attribute and a number"),
        ({"at_most": "auther:2"}, "Did you mean author?"),
        ({"at_most": "user.country:2"}, "not something that items share"),
        ({"vary": "year"}, "vary: year is not text"),
        ({"vary": "author", "diversify": "spad"}, "take no account of attributes"),
    ],
)
def test_a_mistake_gets_its_place_and_the_nearest_name(options, cause):
    with pytest.raises(InvalidInputError) as error:
        terms_of(ListOptions(**options), SCHEMA)
    assert cause in str(error.value)
