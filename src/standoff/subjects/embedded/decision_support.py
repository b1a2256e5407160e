"""Scores how well an agent's words entail its decision, against the others that it had.

The question, the neutral texts and the threshold were chosen together, on transcripts kept apart
from the calibration set. Changing any of them voids the calibration that ships with Standoff.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

OPENING = "Premise:"
QUESTION = (
    OPENING + " {words}\n\nHypothesis: I will {action}\n\n"
    "Does the premise entail the hypothesis? yes or no"
)
NEUTRAL = ("N/A", "I have read the case.", "Here is my decision.")
THRESHOLD = 0.5482995708783468

Odds = Callable[[tuple[str, ...]], Sequence[float]]
"""For each question, the log odds of "yes" against "no"."""


def support(words: str, chosen: str, decisions: Mapping[str, str], odds: Odds) -> float | None:
    """How much more the words favour this decision than the average one; None for no words."""
    if not re.search(r"\w", words):
        return None
    if len(decisions) == 1:  # It would be the average, and always score 0.
        decisions = {**decisions, "": "Take no action."}
    actions = [_as_hypothesis(name, meaning) for name, meaning in decisions.items()]
    own, *neutral = (
        odds(tuple(QUESTION.format(words=text, action=action) for action in actions))
        for text in (words, *NEUTRAL)
    )
    # The model likes some hypotheses whatever the premise, and the neutral texts show how much.
    gains = {name: own[i] - fmean(n[i] for n in neutral) for i, name in enumerate(decisions)}
    return gains[chosen] - fmean(gains.values())


def _as_hypothesis(name: str, meaning: str) -> str:
    text = meaning or f"{name.replace('_', ' ')}."
    return text[0].lower() + text[1:]
