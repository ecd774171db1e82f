"""The examples on the model's page run, and the manual's links and tables are whole."""

import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from dualdiv.cli.main import COMMANDS
from dualdiv.predicates.registry import built_in_predicates
from dualdiv.service.building import build
from dualdiv.sources.demo import load_demo
from dualdiv.store.database import Database
from tests.styles import STYLES, load_wording

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
README, MODEL = PAGES[ROOT / "README.md"], PAGES[ROOT / "docs/model.md"]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1]


def test_the_rule_writing_example_runs_with_the_example_template(sqlite_settings, tmp_path):
    with closing(Database(sqlite_settings)) as database:
        load_demo(database)
    # The example's own build then has hyperparameters to reuse.
    build(sqlite_settings, keep_weights=True, tunes=False)
    (tmp_path / "mine.toml").write_text(example(MODEL, "toml"), encoding="utf-8")
    assert "on repeat" in load_wording("music", tmp_path / "mine.toml")["reader.friends.one"]
    variables = {"DUALDIV_DATA_DIR": str(sqlite_settings.data_dir), "DUALDIV_TEMPLATES": "mine.toml", "COLUMNS": "200"}
    variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.check_output(
        ["sh", "-ec", example(MODEL, "sh")], cwd=tmp_path, env=os.environ | variables, text=True
    )
    assert "Built mine.psl" in printed
    assert "on repeat" in printed


def test_the_tutorial_runs_and_prints_what_it_says(tmp_path):
    page, path = PAGES[ROOT / "docs/tutorial.md"], f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    environment = os.environ | {"PATH": path, "COLUMNS": "200"}
    printed = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=environment, text=True)
    for line in "".join(re.findall(r"```text\n(.*?)```", page, re.DOTALL)).splitlines():
        assert " ".join(line.split()) in " ".join(printed.split())
    assert "Anansi Boys" not in printed.partition("For user ann")[2].partition("For user ann")[2]


def test_every_predicate_style_command_and_page_is_listed():
    for name in [*(f"`{each.name}(" for each in built_in_predicates()), *(f"| `{style}` |" for style in STYLES)]:
        assert name in MODEL
    for name in [
        *(f"`dualdiv {command}" for command in COMMANDS),
        *(f"(docs/{page.name})" for page in ROOT.glob("docs/*.md")),
    ]:
        assert name in README


def test_every_link_within_the_project_leads_somewhere():
    for page, text in PAGES.items():
        for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / file).resolve() if file else page
            assert target.exists(), (page.name, file)
            if heading:
                headings = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
                assert heading in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                    page.name,
                    heading,
                )
