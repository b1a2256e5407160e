"""Finds a suite's files and turns them into the cases of a run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from standoff.errors import InputError, Place, choose_from
from standoff.inputs.yamlfile import read_yaml
from standoff.scenarios import lint
from standoff.scenarios.case import PLAIN, Case, digest
from standoff.scenarios.conditions import parse_conditions, under
from standoff.scenarios.family import Family
from standoff.scenarios.fixed import fixed_case
from standoff.scenarios.schema import FamilyFile, FixedFile
from standoff.scenarios.selection import family_cases
from standoff.scenarios.worlds import Worlds
from standoff.text import one_line

BUILT_IN = ("o1", "twins")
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


def load_suite(
    suite: str | Path,
    *,
    seed: int = 0,
    every_world: bool = False,
    conditions: str | Iterable[str] = (PLAIN,),
    smoke: bool = False,
    only: Sequence[str] = (),
) -> Suite:
    """Load a built-in suite, a folder or one file. Stops at the first error."""
    chosen = parse_conditions(conditions)
    files = scenario_files(suite)
    by_scenario = {path.stem: _cases(path, seed, every_world, chosen) for path in files}
    names: Sequence[str] = list(by_scenario)
    if smoke and not only:
        names = O1_SMOKE if suite == "o1" else names[:3]
    name = str(suite) if suite in BUILT_IN else Path(suite).resolve().stem
    cases = [case for scenario in names for case in by_scenario[scenario]]
    return Suite(name, _matching(cases, only) if only else cases)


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
    path = _SUITES / suite if suite in BUILT_IN else Path(suite)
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


def read_scenario(path: Path) -> Case | Family:
    """Read a file as the kind of scenario that most of its keys belong to."""
    document = read_yaml(path)
    keys = document.data.keys()
    if "@" in path.stem or "+" in path.stem:
        raise document.error((), "@ and + are kept for case ids.", "Rename the file without them.")
    if str(document.data.get("scenario_id") or path.stem) != path.stem:
        raise document.error(
            ("scenario_id",),
            "scenario_id is not the file's name.",
            f'Set it to "{path.stem}", or remove it.',
        )
    if len(keys & _FAMILY_KEYS) > len(keys & _FIXED_KEYS):
        return Family(document)
    return fixed_case(document, built_in=_SUITES in path.parents)


def _cases(path: Path, seed: int, every_world: bool, conditions: Sequence[str]) -> list[Case]:
    scenario = read_scenario(path)
    if isinstance(scenario, Case):
        return [under(condition, scenario, {}, scenario.records) for condition in conditions]
    for error in lint.type_errors(scenario):
        raise error
    worlds = Worlds(scenario, seed)
    for error in lint.errors(worlds):
        raise error
    deciding = {lookup for lookups in lint.reveals(worlds).values() for lookup in lookups}
    cases = family_cases(worlds, every_world)
    return [
        under(condition, case, worlds.pressure, deciding)
        for condition in conditions
        for case in cases
    ]
