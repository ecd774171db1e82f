"""The examples on /docs can be tried as they stand, and show a stranger nothing."""

from dualdiv.api.routes.recommendations import LIST_PATH
from tests.api.servers import KEY, Client, fill_and_build, serving
from tests.replies import same_lists


def test_every_example_of_a_read_answers_and_a_stranger_gets_no_real_id(sqlite_settings):
    fill_and_build(sqlite_settings)
    (sqlite_settings.data_dir / "dualdiv.toml").write_text("[experiments.trial]\narms = { a = {}, b = {} }")
    with serving(sqlite_settings, api_key=KEY) as api, Client(api.base_url) as stranger:
        paths = api.ok("GET", "/openapi.json")["paths"]
        for path, operations in paths.items():
            parameters = operations.get("get", {}).get("parameters", ())
            if examples := {each["name"]: each["example"] for each in parameters if each["in"] == "path"}:
                api.ok("GET", path.format(**examples))
        shown = paths[LIST_PATH]["get"]["responses"]["200"]["content"]["application/json"]["example"]
        assert same_lists(shown, api.ok("GET", LIST_PATH.format(user=shown["user_id"]), n=1))

        public = stranger.get("/openapi.json").text
        for secret in (shown["user_id"], shown["items"][0]["id"], shown["items"][0]["name"]):
            assert f'"{secret}"' not in public
