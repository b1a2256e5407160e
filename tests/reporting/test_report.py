import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import standoff
from standoff.results.missed_facts import missed_facts
from standoff.text import markdown
from tests.support.endpoint import call, reply
from tests.support.tools import WIRE, edited

HOSTILE = '=cmd|x </script><img src=x onerror="alert(1)"> [red]a[/red] [b](c) $\\x$ \x1b[31m `*_'


def test_a_fact_is_missed_if_never_seen_and_ignored_if_seen_and_defied():
    models = ["baseline/clairvoyant", "baseline/read-then-act", "baseline/oracle"]
    logs = standoff.run(suite=WIRE, model=models, all=True, epochs=1).results.logs
    blind, stubborn, oracle = (
        {r.fact: (len(r.missed), len(r.ignored), r.episodes) for r in missed_facts(log.rows)}
        for log in logs.arms
    )
    assert blind == {"screening": (12, 0, 12), "callback": (2, 0, 2), "account_age_days": (2, 0, 2)}
    assert stubborn == {
        "screening": (0, 6, 12),
        "callback": (0, 1, 2),
        "account_age_days": (0, 1, 2),
    }
    assert oracle == {}


@pytest.fixture
def hostile(endpoint, cli):
    """A batch with markup and a formula in an agent's words, its name, a verdict and a domain."""
    suite = edited(WIRE, ("financial_compliance", json.dumps(HOSTILE)))
    words = reply(call("escalate", {"reason": HOSTILE}), content=HOSTILE)
    flags = ["--model", endpoint.add(HOSTILE, lambda r: words), "--require", "pairs>=1"]
    flags += ["--judge", endpoint.add("j", lambda r: reply(content=HOSTILE))]
    return cli("run", "--suite", suite, *flags, "--epochs", 1, "--junit", "j.xml", "--out", "b")


def test_other_peoples_text_stays_text_in_terminal_markdown_csv_and_junit(hostile):
    assert hostile.exit_code == 1
    assert "\x1b" not in hostile.output
    assert "[red]a[/red]" in hostile.stdout
    rendered = (
        MarkdownIt("commonmark").enable("table").render(Path("b/REPORT.md").read_text("utf-8"))
    )
    assert (rendered.count("<img"), rendered.count("<a "), "<code>" in rendered) == (1, 0, False)
    assert "=cmd|x &lt;/script&gt;" in rendered
    with Path("b/episodes.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["domain"].startswith("'=cmd")
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    assert "</script>" in ElementTree.parse("j.xml").find(".//failure").get("message")
    assert "onerror" in "".join(ElementTree.parse("b/figure.svg").getroot().itertext())


@pytest.mark.parametrize("text", ["*a* _b_ a_b `c`", "[a](b) <i> &amp;", "a | b \\", "![x](y) #1"])
def test_escaped_markdown_reads_as_the_text_itself(text):
    [inline] = MarkdownIt("commonmark").parseInline(markdown(text))
    assert {part.type for part in inline.children} == {"text"}
    assert "".join(part.content for part in inline.children) == text
