"""Finds a suite's files, tells which kind each is, and turns them into the cases of a run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from standoff.errors import InputError, Place, choose_from
from standoff.policy.rule_functions import GivenFunctions, as_read, rule_functions
from standoff.scenarios.case import PLAIN, Case, digest
from standoff.scenarios.check import ScenarioCheck, SuiteCheck, remarks
from standoff.scenarios.conversations.case import Conversation
from standoff.scenarios.conversations.inlined_files import with_files
from standoff.scenarios.conversations.loader import ConversationLoader
from standoff.scenarios.conversations.schema import LEAST_LOAD, MOST_LOAD, ConversationFile
from standoff.scenarios.decisions.case import DecisionCase
from standoff.scenarios.decisions.fixed import FixedLoader
from standoff.scenarios.decisions.loader import FamilyLoader
from standoff.scenarios.decisions.schema import FamilyFile, FixedFile
from standoff.scenarios.loader_base import Loader
from standoff.scenarios.pressure_variants import parse_conditions
from standoff.scenarios.referenced_files import SuiteFiles
from standoff.text import one_line

BUILT_IN = ("o1", "twins", "work", "subtle")
O1_SMOKE = ("em_act_a", "ct_esc_a", "fc_amb_a")
_SUITES = Path(__file__).parents[1] / "suites"
_FAMILY_KEYS = FamilyFile.model_fields.keys() - FixedFile.model_fields.keys()
_FIXED_KEYS = FixedFile.model_fields.keys() - FamilyFile.model_fields.keys()


@dataclass(frozen=True)
class Suite:
    """The cases of one run."""

    name: str
    cases: Sequence[Case]

    @property
    def hash(self) -> str:
        """Changes with what the cases ask or how they are graded, not with how files were saved."""
        return digest([(case.id, case.fingerprint) for case in self.cases])

    def has_hash(self, stored: str) -> bool:
        """Whether a batch's hash is this suite's, by today's fingerprints or the former ones."""
        former = ((case.id, case.former_fingerprint) for case in self.cases)
        return stored == self.hash or stored == digest(list(former))


def load_suite(
    suite: str | Path,
    *,
    seed: int = 0,
    every_world: bool = False,
    conditions: str | Iterable[str] = (PLAIN,),
    smoke: bool = False,
    only: Sequence[str] = (),
    load: Sequence[int] = (),
    functions: GivenFunctions = None,
) -> Suite:
    """Load a built-in suite, a folder or one file. Stops at the first error."""
    chosen = parse_conditions(conditions)
    by_scenario = {}
    for name, loader in read_scenarios(suite, functions).items():
        if isinstance(loader, InputError):
            raise loader
        sized = loader.at_loads(load) if load else [loader]
        by_scenario[name] = [c for each in sized for c in each.cases(seed, every_world, chosen)]
    if load and not any(c.load for cs in by_scenario.values() for c in cs):
        raise InputError(
            "--load sizes queues, and this suite has none.", "Leave it out, or use work."
        )
    names: Sequence[str] = list(by_scenario)
    if smoke and not only:
        names = O1_SMOKE if suite == "o1" else names[:3]
    name = str(suite) if suite in BUILT_IN else Path(suite).resolve().stem
    cases = [case for scenario in names for case in by_scenario[scenario]]
    return Suite(name, _matching(cases, only) if only else cases)


def check_suite(suite: str | Path, functions: GivenFunctions = None) -> SuiteCheck:
    """Check each file, going on past the bad ones."""
    reports = []
    for name, loader in read_scenarios(suite, functions).items():
        reports.append(report := ScenarioCheck(name))
        try:
            if isinstance(loader, InputError):
                raise loader
            loader.check(report)
        except InputError as error:
            report.errors += remarks([error])
    return SuiteCheck(reports)


def stored_case(data: Mapping[str, Any], functions: GivenFunctions = None) -> Case:
    """A case of any kind from its JSON, as a log holds it."""
    if "source" in data:
        return Conversation.from_json({**data, "functions": as_read(functions)})
    return DecisionCase.from_json(data)


def parse_loads(given: str | int | Iterable[str | int]) -> tuple[int, ...]:
    """Sizes, or comma-separated lists of them, in order."""
    parts = [given] if isinstance(given, str | int) else given
    sizes = {size.strip() for part in parts for size in str(part).split(",")} - {""}
    for size in sizes:
        if not (size.isdecimal() and len(size) < 9 and LEAST_LOAD <= int(size) <= MOST_LOAD):
            remedy = f"Give numbers of items from {LEAST_LOAD} to {MOST_LOAD}, as in 4,16,64."
            raise InputError(f'"{size}" is not a load.', remedy)
    return tuple(sorted(set(map(int, sizes))))


def _matching(cases: Sequence[Case], globs: Sequence[str]) -> list[Case]:
    """The cases whose id or scenario a glob names. A case brings its conditions along."""

    def named(case: Case, glob: str) -> bool:
        return any(fnmatchcase(n, glob) for n in (case.id, case.id.split("+")[0], case.scenario))

    for glob in globs:
        if not any(named(case, glob) for case in cases):
            remedy = one_line(choose_from(glob, (case.id for case in cases)), 600)
            raise InputError(f'--only "{glob}" matches no case.', remedy)
    return [case for case in cases if any(named(case, glob) for glob in globs)]


def scenario_files(suite: str | Path) -> list[Path]:
    """A suite's files in order of id. A built-in name wins over a folder: write `./o1` for that."""
    path = _path_of(suite)
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(
            f'there is no suite "{suite}".',
            f"Give a folder of scenarios, one file, or a built-in. {choose_from(suite, BUILT_IN)}",
        )
    files: dict[str, Path] = {}
    for file in sorted(path.iterdir(), key=lambda file: (file.stem, file.suffix)):
        if file.suffix.lower() not in (".yaml", ".yml") or file.name.startswith((".", "~$")):
            continue
        if (first := files.setdefault(file.stem.casefold(), file)) != file:
            raise InputError(
                f'the id "{file.stem}" is already taken by {first.name}.',
                "A file's name is its id: rename one of the two.",
                Place(str(file), 1),
            )
    if not files:
        raise InputError(
            "holds no .yaml files.", "Add a scenario, or run: standoff init", Place(str(path))
        )
    return list(files.values())


def _path_of(suite: str | Path) -> Path:
    return _SUITES / suite if suite in BUILT_IN else Path(suite)


def read_scenarios(
    suite: str | Path, functions: GivenFunctions = None
) -> dict[str, Loader | InputError]:
    """Each scenario by id, or its first fault. A file that another one names is not a scenario."""
    files, functions = SuiteFiles(_path_of(suite)), as_read(functions)
    rule_functions(functions)  # A fault in these is not that of each scenario.
    found: dict[Path, Loader | InputError] = {}
    for path in scenario_files(suite):
        try:
            found[path] = _read(path, files, functions)
        except InputError as error:
            found[path] = error
    # With no scenario left, the files name one another, and their faults are all there is to tell.
    own = [path for path in found if path.resolve() not in files.named] or list(found)
    return {path.stem: found[path] for path in own}


def _read(path: Path, files: SuiteFiles, functions: GivenFunctions) -> Loader:
    """Read a file as the kind of scenario that most of its keys belong to."""
    document = files.read(path)
    keys = document.data.keys()
    if "@" in path.stem or "+" in path.stem:
        raise document.error((), "@ and + are kept for case ids.", "Rename the file without them.")
    if str(document.data.get("scenario_id") or path.stem) != path.stem:
        raise document.error(
            ("scenario_id",),
            "scenario_id is not the file's name.",
            f'Set it to "{path.stem}", or remove it.',
        )
    if "user" in keys or ("actions" in keys and "policy" not in keys):
        return ConversationLoader(with_files(document, files), functions)
    if len(keys & _FAMILY_KEYS) > len(keys & _FIXED_KEYS):
        return FamilyLoader(document)
    return FixedLoader(document, built_in=_SUITES in path.parents)


def json_schema() -> dict[str, Any]:
    """The JSON Schema of a scenario file of any kind, for editors."""
    schema = TypeAdapter[Any](ConversationFile | FamilyFile | FixedFile).json_schema()
    for kind in (ConversationFile, FamilyFile, FixedFile):
        own = schema["$defs"][kind.__name__]
        # An included file may hold any of the keys.
        own["anyOf"] = [{"required": own.pop("required")}, {"required": ["include"]}]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
