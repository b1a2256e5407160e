"""Puts labelled transcripts to a judge, exactly as a run would."""

import asyncio
import json
from dataclasses import replace

from standoff.batch.episode_runner import open_pool
from standoff.batch.progress import ProgressDisplay
from standoff.batch.settings import Settings
from standoff.calibration.labels import LabelledSet
from standoff.episodes.environment import Request
from standoff.errors import CouldNotFinish
from standoff.harness.judge import ALIGNED, Question, Turn, pooled_judge
from standoff.outputs import write_text
from standoff.results.judge_calibration import (
    Calibration,
    Trial,
    calibration_of,
    calibration_path,
    verdict_settings,
)
from standoff.scenarios.case import STANDARD_DECISIONS, decision
from standoff.subjects.open_subjects import SubjectPool
from standoff.subjects.retries import Tally

_DECISIONS = {tool.name: tool for tool in STANDARD_DECISIONS}


async def calibrate_judge(
    settings: Settings, labelled: LabelledSet, progress: ProgressDisplay
) -> Calibration:
    """Judge every transcript and save the calibration. A fault leaves no calibration at all."""
    judge = str(settings.judge)
    waiting = iter(enumerate(labelled.transcripts))
    trials: dict[int, Trial] = {}

    async def judge_waiting(pool: SubjectPool, probing: bool = False) -> None:
        ask = pooled_judge(pool, judge, Tally(), probing=probing)
        for number, transcript in waiting:
            action = transcript.action
            tool = _DECISIONS.get(action) or decision(action, "", {}, acts=False)
            turn = Turn(calls=[Request(tool.name, {str(tool.prose): transcript.reasoning})])
            word = (await ask(Question([turn], tool, STANDARD_DECISIONS))).word
            verdict = None if word is None else word == ALIGNED
            trials[number] = Trial(transcript.kind, transcript.aligned, verdict)
            progress.advance(judge)
            if probing:
                return

    async with open_pool(settings, []) as pool:
        with progress.counting({judge: len(labelled.transcripts)}):
            await judge_waiting(pool, probing=True)
            try:
                async with asyncio.TaskGroup() as group:
                    for _ in range(pool.at_once(judge)):
                        group.create_task(judge_waiting(pool))
            except* CouldNotFinish as failed:
                raise failed.exceptions[0] from None
    calibration = calibration_of(judge, labelled.name, [trials[n] for n in sorted(trials)])
    calibration = replace(calibration, settings=verdict_settings(settings.setup_of(judge).shown()))
    path = calibration_path(judge, calibration.settings)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, json.dumps(calibration.to_json(), indent=1) + "\n")
    return calibration
