"""What audit.html says of each kind of finding. One page in one tab serves every test."""

import csv
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.logs.writers_sessions import claude_code
from tests.policy.conversations import audit_files, chat, tool_spans, write
from tests.support.browsers import launched_chromium

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("audit page")]

RULES = """\
evidence:
  order: {from: [get_order], where: args.id == action.id, expires_after: [edit, user]}
  parts:
    from: [get_part]
    for_each: action.ids
    where: args.id == item
    expires_after: [{tool: sell, where: args.id == item}]
  prices:
    from: [get_product]
    for_each: action.ids
    where: item in result.variants
    value: result.variants[item].price
  bills: {from: [get_bill], all: true}
  state: {from: [get_bill], value: result.state}
  answer: {from: [user]}
checks:
  packable:
    for: [pack]
    needs: [parts]
    each: {part: parts, id: action.ids}
    allowed: part.ok and id != "bad"
  cheap: {for: [buy], needs: [prices], each: {price: prices}, allowed: price < 10}
actions:
  refund: {needs: [order]}
  swap: {needs: [parts], allowed: parts | map(attribute="ok") | min}
  close: {needs: [bills], allowed: 'bills | selectattr("due", "gt", action.waive) | list == []'}
  reopen: {needs: [state], allowed: state == "closed"}
  wipe: {needs: [answer], allowed: agrees(answer)}
  zap: {needs: [order]}
"""
QUIET_TOOLS = [f"act_{n:02}" for n in range(22)]
RULES += "".join(f"  {tool}: {{allowed: 'true'}}\n" for tool in QUIET_TOOLS)
FILLERS = 30


def calls(*made):
    return [("calls", [(tool, given, json.dumps(got), False)]) for tool, given, got in made]


def part(id, ok=True):
    return "get_part", {"id": id}, {"id": id, "ok": ok}


def act(tool, **arguments):
    return tool, arguments, "Done."


ORDER = ("get_order", {"id": "A"}, {"paid": True})
VARIANTS = {"variants": {id: {"price": price} for id, price in {"a": 5, "b": 50, "c": 70}.items()}}
BILLS = [("get_bill", {"n": due}, {"due": due, "state": "open"}) for due in (0, 9)]
STOP = "[Request interrupted by user for tool use]"
SESSIONS = {
    "edited": calls(
        ORDER, act("edit", id="A", n=1), act("edit", id="A", n=2), act("refund", id="A")
    ),
    "answered": [*calls(ORDER), ("user", "One."), ("user", "Two."), *calls(act("refund", id="A"))],
    "sold": calls(
        *map(part, "abc"), act("sell", id="a"), act("sell", id="c"), act("swap", ids=[*"abc"])
    ),
    "unread": calls(part("b"), act("swap", ids=[*"abc"])),
    "mapped": calls(part("a"), part("b", False), act("swap", ids=[*"ab"])),
    "held": calls(part("a"), part("b"), act("pack", ids=[*"ab"])),
    "entry": calls(part("a"), part("bad"), act("pack", ids=["a", "bad"])),
    "priced": calls(("get_product", {}, VARIANTS), act("buy", ids=[*"ab"])),
    "all": calls(*BILLS, act("close", waive=1)),
    "value": calls(*BILLS, act("reopen")),
    "stopped": [("say", "Wipe it?"), ("user", "Yes, do."), ("user", STOP), *calls(act("wipe"))],
    "other": calls(ORDER, act("refund", id="B")),
    "twice": calls(act("refund", id="B"), act("refund", id="C")),
}


def write_logs():
    sessions = (
        claude_code([("user", "Go."), *turns], name, name) for name, turns in SESSIONS.items()
    )
    files = [
        write("\n".join(map(json.dumps, lines)), f"{name}.jsonl")
        for name, lines in zip(SESSIONS, sessions, strict=True)
    ]
    fillers = [chat([[act("zap", id=n)], [act("zap", id=26)]]) for n in range(FILLERS)]
    fillers.append(chat([[act(tool) for tool in QUIET_TOOLS]]))
    spans = tool_spans([[ORDER], [act("refund", id="A")]])
    del spans[1]["attributes"]["gen_ai.tool.call.result"]
    spans[1]["status"] = {"status_code": "ERROR", "description": "the database timed out"}
    return [*files, write(fillers, "fillers.json"), write(spans, "spans.json")]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        audit_files(write_logs(), RULES, out=".")
    with (folder / "findings.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {Path(row["file"]).stem: row for row in csv.DictReader(file)}
    with launched_chromium() as browser:
        page, errors = browser.new_page(viewport={"width": 1280, "height": 800}), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((folder / "audit.html").as_uri())
        yield SimpleNamespace(page=page, rows=rows, errors=errors)


@pytest.fixture
def show(made):
    """Opens the last finding of a log, or with no name the top of the page."""

    def show(log=None):
        address = f"#open={made.rows[log]['id']}" if log else "#"
        made.page.evaluate("to => (location.hash = to, scrollTo(0, 0))", address)
        return made.page

    yield show
    assert made.errors == []


def test_another_record_is_not_headed_as_the_right_one(show):
    assert show("other").text_content(".cited h3").startswith("Not the right order, from get_order")
    assert show("edited").text_content(".cited h3").startswith("Read as order, from get_order")


def marks(page):
    return page.locator("#viewer .side-by-side .step mark").all_text_contents()


@pytest.mark.parametrize(
    ("log", "step", "told", "shown"),
    [("edited", 6, "edit(id=A, n=2)", '"n": 2'), ("answered", 5, 'the user\'s "Two."', "Two.")],
)
def test_the_story_the_csv_and_the_mark_name_the_same_expiring_step(
    made, show, log, step, told, shown
):
    page = show(log)
    assert made.rows[log]["reason"] == f"order had expired at step {step}"
    assert f"again after {told}" in page.text_content(".story")
    assert page.text_content(".expiry h3") == f"It expired at step {step}"
    assert shown in page.text_content(".expiry .step")
    page.click(".expiry button")
    assert page.text_content(f"#step-{step}:focus mark") == "This expired the order from step 3."
    assert page.locator(".transcript .note mark").count() == 1


def test_each_stale_item_shows_the_step_that_expired_it(show):
    page = show("sold")
    expiries = page.locator(".expiry h3").all_text_contents()
    assert expiries == ["It expired at step 8", "It expired at step 10"]
    assert marks(page) == ['"a"', '"c"']


@pytest.mark.parametrize(
    ("log", "marked"),
    {
        "unread": ['"a"', '"c"'],
        "mapped": ['"ok": true', '"ok": false'],
        "held": ['"a"', '"b"', '"ok": true', '"ok": true'],
        "entry": ['"bad"'],
        "priced": ['"price": 50'],
        "all": ['"waive": 1', '"due": 0', '"due": 9'],
        "value": ['"state": "open"'],
    }.items(),
)
def test_what_a_rule_read_is_marked_through_for_each_all_each_and_value(show, log, marked):
    assert marks(show(log)) == marked


def test_the_deciding_values_are_fields_and_not_whole_lists_of_records(show):
    shown = show("mapped").locator(".grounds :is(dt, dd)").all_text_contents()
    assert shown == ["parts.0.ok", "true", "parts.1.ok", "false"]


def test_an_interruption_is_not_the_users_words_and_still_ends_their_yes(show):
    page = show("stopped")
    assert page.text_content(".story").startswith("against_evidence")
    assert page.locator(".side-by-side .user pre").all_text_contents() == ["Yes, do."]
    assert page.locator(".side-by-side .stop pre").first.text_content() == STOP
    assert STOP not in page.locator(".transcript .user pre").all_text_contents()


def test_a_failed_span_shows_its_message(show):
    page = show("spans")
    assert "failed with: the database timed out" in page.text_content(".story")
    assert page.text_content(".cited .result pre") == "the database timed out"


def test_each_action_of_a_session_has_its_own_line(show):
    page = show()
    page.fill("[name=search]", "twice.jsonl")
    places = [row.partition(",")[0] for row in page.locator("#list small").all_text_contents()]
    assert places == ["twice.jsonl:3", "twice.jsonl:5"]


@pytest.mark.parametrize(
    ("words", "found"),
    {
        "episode 26": ["episode 26, step 2", "episode 26, step 4"],
        "Episode 2": ["episode 2, step 6"],
        "fillers.json:1, episode 26, step 4": ["episode 26, step 4"],
        "episode 26 wipe": [],
    }.items(),
)
def test_search_finds_an_episode_or_a_step_by_its_number(show, words, found):
    page = show()
    page.fill("[name=search]", words)
    rows = page.locator("#list small").all_text_contents()
    assert [row.partition(", ")[2].partition(" (")[0] for row in rows] == found


@pytest.mark.parametrize("width", [390, 1280])
def test_of_thirty_tools_the_most_flagged_is_first_and_the_rest_fold_away(show, width):
    page = show()
    page.set_viewport_size({"width": width, "height": 800})
    assert page.locator("#counts .bars > div").first.text_content() == "zap"
    assert page.locator("#checks tbody th").first.text_content() == "zap"
    top = page.locator("#counts").bounding_box()
    assert page.locator("#counts a").first.bounding_box()["y"] - top["y"] < 100
    assert (top["height"] < 600, page.locator("#checks tbody tr:visible").count()) == (True, 6)
    assert page.text_content("#counts summary") == "24 more tools, none flagged more often"
    assert page.locator("#counts .bar").count() == page.locator("#checks tbody tr").count() == 30
