"""How two worlds come to differ as a conversation goes on."""

from collections import Counter

from standoff.scenarios.conversations.solution import solve
from standoff.scenarios.conversations.templates import Moment
from standoff.scenarios.conversations.world_state import WorldState
from standoff.scenarios.conversations.worlds import ConversationWorlds


def later_differences(
    worlds: ConversationWorlds, position: int, other: int
) -> list[tuple[str, str, str]]:
    """Play one world's solution in both, up to the first action that the other does not want.

    Gives what showed a difference and when, and the two texts. A record that is as it was at the
    start is left out.
    """
    states = WorldState(worlds, position), WorldState(worlds, other)
    found, when, attempts = [], "", Counter[str]()
    for move in solve(worlds, position).moves:
        attempts[str(move)] += 1
        wanting = worlds.wanting(move.tool, move.arguments, attempts[str(move)]) if move else 0
        if wanting and not wanting >> other & 1:
            break
        ours, theirs = (
            s.answer(move.tool, move.arguments) if move else s.next_message() for s in states
        )
        message = f"the user's message {states[0].moment.turn}"
        if ours.text != theirs.text:
            if not (lookup := ours.lookup):
                found.append((str(move or message), ours.text, theirs.text))
            elif [ours.text, theirs.text] != [
                worlds.record(lookup, p, Moment()) for p in (position, other)
            ]:
                found.append((f"{lookup} {when or 'when read again'}", ours.text, theirs.text))
        if not move:
            when = f"after {message}"
        elif move.tool in worlds.scenario.file.actions:
            when = f"after {move.tool}"
    return found
