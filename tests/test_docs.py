"""What the docs show is run."""

import json
import re
from pathlib import Path

import pytest

import standoff
from standoff.scenarios.editors import json_schema
from tests.support.tools import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_python_example_runs(capsys):
    [example] = blocks("docs/python.md", "python")
    exec(example, {})
    assert "'ct_esc_a'" in capsys.readouterr().out


def test_the_guide_ends_in_a_family_that_checks_clean():
    Path("entry.yaml").write_text("".join(blocks("docs/first-family.md", "yaml")), "utf-8")
    [found] = standoff.check("entry.yaml").scenarios
    assert (found.errors, found.warnings, found.twin_pairs) == ([], [], 3)


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "docs/scenario.schema.json").read_bytes()) == json_schema()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_ci_calls_the_readmes_test_command():
    command = (ROOT / ".ci/run").read_text("utf-8").splitlines()[-1]
    assert command in (ROOT / "README.md").read_text("utf-8")
