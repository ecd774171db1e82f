"""Every list and object in the OpenAPI document has a limit, and passing it costs little more than the body itself."""

import json
import tracemalloc

import pytest
from hypothesis import example, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from dualdiv.api.app import create_app
from dualdiv.api.settings import ServerSettings
from dualdiv.api.shapes import Shape
from dualdiv.core.edits import Batch
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.options import ListOptions
from dualdiv.core.settings import Settings
from tests.api.servers import serving

JSON = {"Content-Type": "application/json"}
SIZE = 2**20
BATCH = TypeAdapter(Batch)
BATCH_SHAPE = Shape(BATCH.json_schema(), BATCH.json_schema()["$defs"])


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    return Settings(data_dir=tmp_path_factory.mktemp("limits"))


@pytest.fixture(scope="module")
def server(empty):
    """Refusals come before anything is read from the database."""
    with serving(empty, wait=False) as client:
        yield client


@pytest.fixture(scope="module")
def document(empty):
    return create_app(empty, ServerSettings()).openapi()


def forms(schema, document):
    if "$ref" in schema:
        return forms(document["components"]["schemas"][schema["$ref"].rpartition("/")[2]], document)
    return [form for each in schema["anyOf"] for form in forms(each, document)] if "anyOf" in schema else [schema]


def places(schema, document, path=()):
    """Each value's path and schema. An element's index is 0, and a mapping's key is `key`."""
    for form in forms(schema, document):
        yield path, form
        inner = {**form.get("properties", {}), **({0: form["items"]} if "items" in form else {})}
        for values in (*form.get("patternProperties", {}).values(), form.get("additionalProperties")):
            inner |= {"key": values} if isinstance(values, dict) else {}
        for step, each in inner.items():
            yield from places(each, document, (*path, step))


def operations(document):
    return [(method, url, each) for url, methods in document["paths"].items() for method, each in methods.items()]


def body_places(document):
    for method, url, operation in operations(document):
        if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
            for path, form in places(body["schema"], document):
                yield (method, url.replace("{", "").replace("}", "")), path, form


def smallest(schema, document):
    form = forms(schema, document)[0]
    if form["type"] == "object":
        return {name: smallest(form["properties"][name], document) for name in form.get("required", ())}
    return form["enum"][0] if "enum" in form else {"string": "a", "array": [], "boolean": True}.get(form["type"], 1)


def filled(brackets, member):
    return brackets[0] + ",".join([member] * (SIZE // (len(member) + 1))) + brackets[1]


def floods(form, document):
    """Values of a megabyte to put in this place."""
    if form["type"] == "array":
        yield filled("[]", json.dumps(smallest(form["items"], document)))
        yield from (filled("[]", member) for member in ("0", "[]", "{}", '""'))
    elif form["type"] == "object":
        yield "{" + ",".join(f'"{number}":1' for number in range(SIZE // 10)) + "}"
    else:
        yield filled("[]", "[]")
        if form["type"] == "string":
            yield json.dumps("é" * (SIZE // 6))


def placed(value, path):
    for step in reversed(path):
        value = f"[{value}]" if step == 0 else f'{{"{step}":{value}}}'
    return value.encode()


def refusal_and_peak(server, method, url, body):
    tracemalloc.start()
    try:
        return server.fails(422, method, url, content=body, headers=JSON), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_every_list_object_and_text_in_a_request_has_a_limit(document):
    found = list(body_places(document))
    assert (("post", "/v1/batch"), ("items", 0, "tags", "key")) in [(route, path) for route, path, _ in found]
    for method, url, operation in operations(document):
        lists = [each for each in operation.get("parameters", ()) if each["schema"].get("type") == "array"]
        found += [((method, url), (each["name"],), each["schema"]) for each in lists]
    for route, path, form in found:
        is_closed = form.get("additionalProperties") is False and "patternProperties" not in form
        has_limit = is_closed or form.keys() & {"maxItems", "maxProperties", "maxLength", "enum", "const"}
        assert has_limit or form["type"] not in ("array", "object", "string"), (route, path)


def test_a_flood_in_any_place_is_refused_there_without_being_parsed(server, document):
    for route, path, form in body_places(document):
        for flood in floods(form, document):
            body = placed(flood, path)
            message = server.fails(422, *route, content=body, headers=JSON)
            assert message.startswith(".".join(map(str, path))), (route, path, message)
        # Parsed, either of these would take many times its size.
        if form["type"] in ("array", "object"):
            body = placed(filled("[]", "[]") if form["type"] == "array" else next(floods(form, document)), path)
            assert refusal_and_peak(server, *route, body)[1] < 5 * SIZE, (route, path)


@pytest.mark.parametrize(("field", "element"), [("tags", 0), ("tags", ""), ("tags", "\0"), ("similar", {}), ("x", [])])
def test_many_rows_that_are_each_a_little_wrong_are_not_parsed_either(server, field, element):
    body = json.dumps({"items": [{"id": "a", field: [element] * 30}] * 10_000}).encode()
    message, peak = refusal_and_peak(server, "POST", "/v1/batch", body)
    assert message.startswith("items.0.")
    assert peak < 3 * len(body)


@pytest.mark.parametrize(
    ("model", "given"),
    [
        (ListOptions, {"exclude": range(10**9)}),
        (ListOptions, {"tag": ["\0"] * 100}),
        (Batch, {"users": [{"id": "a", "muted_styles": ["?"] * 100}] * 100}),
        (Batch, {"items": [{"id": "a", "tags": dict.fromkeys("abcdef", -1)}] * 100}),
    ],
)
def test_validation_describes_only_the_first_wrong_element(model, given):
    with pytest.raises(ValidationError) as refused:
        TypeAdapter(model).validate_python(given)
    # One for each form that tags may take.
    assert refused.value.error_count() <= 2


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("tag=a&" * 101, "tag: "),
        ("tag=&" * 10_000, "tag: The query has more than 2000"),
        ("&".join(map(str, range(10_000))), "100 different parameters"),
    ],
    ids=["list", "repeats", "names"],
)
def test_a_query_is_counted_before_it_is_read(server, query, cause):
    assert cause in server.fails(422, "GET", f"/v1/users/u/recommendations?{query}")


def test_the_fullest_query_gets_through(server):
    query = "tag=a&exclude_tag=b&" * 100 + "exclude=c&" * 1000 + "n=5"
    server.fails(503, "GET", f"/v1/users/u/recommendations?{query}")


letters = st.sampled_from('a"\\/\n[]{},: é東😀\x7f')
text = st.text(letters, min_size=1, max_size=4) | st.builds(lambda letter: letter * 512, letters)
weights = st.dictionaries(text, st.sampled_from([1, 0.5, 1e-7]), max_size=3)
similar = st.lists(st.fixed_dictionaries({"id": text, "provider": text, "score": st.just(1)}), max_size=2)
optional = {"tags": st.lists(text, max_size=3) | weights, "similar": similar, "mbid": st.none() | text}
rows = st.lists(st.fixed_dictionaries({"id": text}, optional=optional | {"hidden": st.booleans()}), max_size=3)


@hypothesis_settings(max_examples=60)
@given(rows=rows, copies=st.sampled_from([1, 70]), escaped=st.booleans(), indent=st.sampled_from([None, "\t"]))
@example(rows=[{"id": "a", "tags": ["b"] * 1000}], copies=1, escaped=False, indent=None)
def test_sound_json_passes_however_it_is_written_and_a_fault_after_it_is_found(rows, copies, escaped, indent):
    def written(items):
        body = json.dumps({"items": items}, ensure_ascii=escaped, indent=indent).encode()
        return body.replace(b'"mbid"', b'"\\u006dbid"') if escaped else body

    rows = rows * copies
    BATCH.validate_json(written(rows))
    BATCH_SHAPE.check(written(rows))
    for wrong in ({"id": "😀" * 513}, {"id": "a", "tags": ["b"] * 1001}, {"id": "a", "similar": [{"id": []}]}):
        with pytest.raises(InvalidInputError, match=rf"^items\.{len(rows)}\."):
            BATCH_SHAPE.check(written([*rows, wrong]))
