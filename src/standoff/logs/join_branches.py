"""What ran in one branch of a conversation has changed the world for the others too."""

from collections.abc import Hashable
from dataclasses import replace

from standoff.logs.join_keys import has_unique_id, identity
from standoff.logs.step_builders import call_key
from standoff.logs.temp_database import TempDatabase, packed, unpacked
from standoff.traces.trace import pair
from standoff.traces.transcript import LogTranscript, Step


class Branches(TempDatabase):
    """The calls that ran, by the opening that the branches of a conversation have in common."""

    SCHEMA = """
    create table calls (opening, key, body, unique (opening, key));
    """

    def with_calls_of_others(self, branch: LogTranscript, name: Hashable) -> LogTranscript:
        """The branch, with the calls that earlier ones made after they parted from it.

        They come without results, so they can expire a record and are never evidence. `name` tells
        conversations apart where the ids of their calls do not.
        """
        trace = pair(branch.steps)
        if not trace.calls:
            return branch
        first = trace.calls[0]
        shared = (identity(s) for s in branch.steps[: first.index + 1] if s.kind != "system")
        opening = hash((None if has_unique_id(first.step) else name, call_key(first.step), *shared))
        query = "select key, body from calls where opening=? order by rowid"
        others = dict(self.store.execute(query, [opening]))
        own = {call: hash((call.step.id, call_key(call.step))) for call in trace.calls}
        parting = next((call.index for call, key in own.items() if key not in others), None)
        for call, key in own.items():
            others.pop(key, None)
            if (answer := trace.answers.get(call)) and not (answer.step.failed or call.step.failed):
                row = [opening, key, packed(("call", call.step.text, call.tool, f"branch {key}"))]
                self.store.execute("insert or ignore into calls values (?, ?, ?)", row)
        if parting is None or not others:
            return branch
        added = [Step(*unpacked(body)) for body in others.values()]
        moved = (index + len(added) * (index >= parting) for index in branch.repeated)
        return replace(
            branch,
            steps=[*branch.steps[:parting], *added, *branch.steps[parting:]],
            repeated=frozenset((*moved, *range(parting, parting + len(added)))),
        )
