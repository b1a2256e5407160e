"""What the scenarios of a harvest have in common: one included file, and those that it names."""

import json
import re
import shutil
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from standoff.errors import InputError
from standoff.harvesting.log_survey import Survey, hands_over, section_of
from standoff.harvesting.result import PRIVACY, Unfair
from standoff.harvesting.yaml_writer import holds_a_secret, is_readable, literal, yaml_text
from standoff.inputs.files import read_text
from standoff.inputs.yamlfile import Document
from standoff.outputs import write_text
from standoff.policy.rules import Rules
from standoff.scenarios.case import digest
from standoff.scenarios.conversations.inlined_files import MAX_PROMPT_BYTES, read_tools, with_files
from standoff.scenarios.conversations.scenario import definition_of
from standoff.scenarios.conversations.signatures import Signature
from standoff.scenarios.includes import SuiteFiles
from standoff.traces.json_values import walk

INCLUDE = "shared/agent.yaml"
_SECTIONS = ("lookups", "actions", "harmless")


def given_tools(path: Path) -> dict[str, Mapping[str, Any]]:
    """The definitions in a `--tools` file, by name."""
    return _definitions(read_tools(path))


def _definitions(document: Document) -> dict[str, Mapping[str, Any]]:
    found = [definition_of(document, i) for i in range(len(document.data.get("tools") or ()))]
    return {definition["name"]: definition for definition in found}


class Shared:
    """Writes the shared files unless they are there, and then goes by what they say."""

    def __init__(
        self,
        out: Path,
        rules: Rules,
        survey: Survey,
        tools: Mapping[str, Mapping[str, Any]],
        system: str | None,
    ) -> None:
        self._out, self._rules, self._survey, self._system = out, rules, survey, system
        self.warnings: list[str] = []
        self._known = {**({} if tools else survey.definitions), **tools}
        lacking = sorted(survey.tools.keys() - self._known.keys())
        if inferred := [name for name in lacking if name not in survey.definitions]:
            self.warnings.append(
                f"The schemas of {', '.join(inferred)} were inferred from their calls, and have no "
                "descriptions. Give the real ones with --tools."
            )
        for name in lacking:
            self._known[name] = survey.definitions.get(name) or {
                "name": name,
                "description": "",
                "parameters": survey.tools[name].schema(),
            }
        self._prompt = (
            system if system is not None else next(iter(dict(survey.prompts.most_common(1))), "")
        )
        if not self._prompt:
            self.warnings.append("The logs hold no system prompt. Give it with --system.")
        self._sources = SuiteFiles(out)
        if not (out / INCLUDE).exists():
            self._write()
        self._document = self._sources.read(out / INCLUDE)
        self._text = read_text(out / INCLUDE, MAX_PROMPT_BYTES)
        whole = with_files(self._document, self._sources)
        self._defined = _definitions(whole)
        self._sections = {tool: s for s in _SECTIONS for tool in whole.data.get(s) or ()}
        differs = {
            "rules": whole.data.get("audit") != self._sources.yaml(Path(rules.file)).data,
            "tools": any(self._defined.get(name) != given for name, given in tools.items()),
            "prompt": system is not None and not self._was_written_for(system),
        }
        self.warnings += [
            f"{out / 'shared'} keeps its own {what}, and not what was given now. Edit it there."
            for what in differs
            if differs[what]
        ]

    @property
    def guesses(self) -> dict[str, str]:
        """What each tool without a rule is taken for."""
        words = {"lookups": "a lookup", "actions": "an action", "harmless": "harmless"}
        return {
            name: "a hand-over" if self._entry(name).get("ends") else words[self.section(name)]
            for name in sorted(self._known)
            if not self._rules.rule_for(name)
        }

    def section(self, tool: str) -> str:
        """Where a tool belongs: as the shared file says, else as the rules and its name do."""
        return self._sections.get(tool) or self._guessed(tool)

    def signature(self, tool: str) -> Signature:
        """A tool's arguments."""
        try:
            return Signature((self._defined.get(tool) or self._known[tool]).get("parameters") or {})
        except ValueError as fault:
            raise Unfair(f"the schema of {tool} is not valid: {fault}") from None

    def own_keys(self, prompt: str, called: Collection[str]) -> dict[str, Any]:
        """What a scenario must say for itself: another system prompt, or tools that are new."""
        keys: dict[str, Any] = {}
        if self._system is None and not self._was_written_for(prompt):
            keys["system"] = self._system_key(prompt, f"prompt-{digest(prompt)[:8]}.md", "shared/")
        if new := sorted(set(called) - self._defined.keys()):
            tools = _as_file([*self._defined.values(), *(self._known[name] for name in new)])
            keys["tools"] = f"shared/tools-{digest(tools)[:8]}.json"
            self._add(self._out / keys["tools"], tools)
            keys |= self._classed(new)
        return keys

    def whole(self, document: Document) -> Document:
        """A scenario as it will be read once it is written."""
        # Paths are relative to the file whose lines hold them.
        lines = dict.fromkeys((path for path, _ in walk(document.data) if len(path) <= 2), 1)
        merged = replace(document, lines=lines).over(self._document)
        merged.data.pop("include")
        return with_files(merged, self._sources)

    def _was_written_for(self, prompt: str) -> bool:
        return f"digest {digest(prompt)[:8]}" in self._text

    def _guessed(self, tool: str) -> str:
        section = section_of(self._rules, tool)
        shows = tool in self._survey.tools and self._survey.tools[tool].shows
        return "lookups" if section == "harmless" and shows and "think" not in tool else section

    def _entry(self, tool: str) -> dict[str, Any]:
        passes_on = (
            self._guessed(tool) == "actions" and hands_over(tool) and not self._rules.rule_for(tool)
        )
        return {"acts": False, "ends": True} if passes_on else {}

    def _classed(self, tools: Collection[str]) -> dict[str, Any]:
        sections: dict[str, Any] = {}
        for tool in sorted(tools):
            section = self._guessed(tool)
            sections.setdefault(section, {})[tool] = (
                "OK." if section == "harmless" else self._entry(tool)
            )
        return sections

    def _system_key(self, prompt: str, name: str, folder: str = "") -> Any:
        if not prompt:
            return None
        if holds_a_secret(prompt):
            raise InputError("the logged system prompt holds a key.", "Give another with --system.")
        # Reading a file mends its line ends and accents, and then only an expression is exact.
        if not is_readable(re.sub("[\n\t\u00a0]", " ", prompt)):
            return literal(prompt)
        self._add(self._out / "shared" / name, prompt)
        return {"file": folder + name}

    def _add(self, path: Path, text: str) -> None:
        if holds_a_secret(text):
            raise InputError(f"{path.name} would hold a key.", "Give tools without it in --tools.")
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_text(path, text)

    def _write(self) -> None:
        folder = self._out / "shared"
        system = self._system_key(self._prompt, "prompt.md")
        self._add(folder / "tools.json", _as_file(list(self._known.values())))
        if not (folder / "audit.yaml").exists():
            shutil.copyfile(self._rules.file, folder / "audit.yaml")
        keys = {
            "domain": "harvested",
            "system": system,
            "tools": "tools.json",
            "audit": "audit.yaml",
            "other_actions": "audit",
            **self._classed(self._known),
        }
        header = (
            f"# {PRIVACY}\n"
            "# Tools without an audit rule were classed by their names, so check them.\n"
            f"# Logs whose prompt has the digest {digest(self._prompt)[:8]} get the one below.\n"
        )
        self._add(self._out / INCLUDE, header + yaml_text(keys))


def _as_file(definitions: list[Mapping[str, Any]]) -> str:
    return json.dumps([{"type": "function", "function": d} for d in definitions], indent=1) + "\n"
