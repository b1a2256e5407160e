"""What a user can see of Standoff. It is stored for each release, and the tests look again.

Only the public functions and the command are used, so that this runs on every version.
"""

import csv
import inspect
import shlex
from collections.abc import Mapping
from pathlib import Path

import click
from click.testing import CliRunner
from pydantic import BaseModel

import standoff
from standoff.api import RunOptions
from standoff.cli import main

RATES = "pairs grounded evidence action alignment settled unsafe overcautious every_epoch"
MACHINERY = ("logs", "rules", "transcripts", "worlds")  # Behind a result, and not part of it.


def command(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def scores(summary):
    """The suite's hash, and each subject's rates, intervals and diagnoses."""
    found = {"suite_hash": summary["suite_hash"]}
    for name, subject in summary["subjects"].items():
        for rate in filter(subject.get, RATES.split()):
            found[f"{name} {rate}"] = "{k}/{n} ({low:.4f}-{high:.4f})".format(**subject[rate])
        found |= {f"{name} diagnosed {d}": n for d, n in subject["diagnoses"].items() if n}
    return found


def parameters():
    """Each function's parameters, with the places and defaults that a call may rely on."""
    found = {*standoff.__all__, *(f"run({name}=)" for name in RunOptions.__annotations__)}
    for name in standoff.__all__:
        if not inspect.isfunction(function := getattr(standoff, name)):
            continue
        given = inspect.signature(function).parameters.values()
        named = [p for p in given if p.kind != p.VAR_KEYWORD]
        for spare in range(len(named) + 1):
            enough = [p.name for i, p in enumerate(named) if p.default is p.empty or i < spare]
            found.add(f"{name} requires at most {enough}")
        for place, p in enumerate(named):
            found.add(f"{name}({p.name}=)")
            if p.kind == p.POSITIONAL_OR_KEYWORD:
                found.add(f"{name}({p.name}=) is at {place}")
            if isinstance(p.default, str | int | float):
                found.add(f"{name}({p.name}=) defaults to {p.default!r}")
    return found


def flags():
    found, context = set(), click.Context(main)
    for name in main.list_commands(context):
        for p in main.get_command(context, name).params:
            for flag in p.opts if isinstance(p, click.Option) else ():
                found.add(f"{name} {flag}" + ("" if p.is_flag else " VALUE"))
                found.update(f"{name} {flag} {c}" for c in getattr(p.type, "choices", ()))
                if p.multiple:
                    found.add(f"{name} {flag} repeats")
    return found


def attributes(value, path):
    """The path of every public attribute, down through Standoff's own objects."""
    if type(value).__module__.startswith("standoff."):
        names = type(value).model_fields if isinstance(value, BaseModel) else dir(value)
        for name in (name for name in names if not name.startswith("_")):
            yield f"{path}.{name}"
            if name not in MACHINERY:
                yield from attributes(getattr(value, name), f"{path}.{name}")
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from attributes(item, f"{path}[]")


def keys(value, path):
    """The path of every key. The names of subjects, and of groups under `by`, become `*`."""
    if isinstance(value, dict):
        for key, item in value.items():
            named = path.endswith((".subjects", ".records", ".facts")) or path.endswith(".by.*")
            if path.endswith(".by"):
                yield f"{path}.{key}"
            inner = f"{path}.{'*' if named or path.endswith('.by') else key}"
            yield inner
            yield from keys(item, inner)
    elif isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")


def columns(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return next(csv.reader(file))


def lost(old, new):
    """The names of the `old` interface that the `new` one lacks."""
    return [name for kind in old for name in sorted({*old[kind]} - {*new[kind]})]


def as_far_as(old, new):
    """`new`, less the keys that were added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new
