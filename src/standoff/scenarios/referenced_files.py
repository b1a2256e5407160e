"""The other files that a scenario names. It may come from a stranger, so they are confined."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from standoff.errors import InputError
from standoff.inputs.yamlfile import Address, Document, read_yaml

MAX_INCLUDES = 10
_KEY_FILES = (".env", ".pem", ".key", ".p12", ".pfx")


class SuiteFiles:
    """Reads the files of one suite, each once."""

    def __init__(self, suite: Path) -> None:
        folders = (Path.cwd().resolve(), suite.resolve().parent)
        # The root of the disk would confine nothing.
        self._roots = [folder for folder in folders if folder != folder.parent] + [suite.resolve()]
        self._documents: dict[Path, Document] = {}
        self.named: set[Path] = set()
        """The files that some other file has named, which are therefore no scenarios."""

    def read(self, path: Path, including: Sequence[Path] = ()) -> Document:
        """A file, laid over whatever it includes."""
        document = self.yaml(path)
        if "include" not in document.data:
            return document
        included = self.find(document, ("include",), document.data["include"])
        chain = [*including, path.resolve()]
        if included.resolve() in chain or len(chain) > MAX_INCLUDES:
            self.named -= {*chain}  # Or the files of a cycle would all be passed over.
            raise document.error(
                ("include",),
                f"including {included.name} makes a cycle, or a chain of over {MAX_INCLUDES}.",
                "Move the shared keys to a file that includes none of these.",
            )
        merged = document.over(self.read(included, chain))
        return replace(merged, data={k: v for k, v in merged.data.items() if k != "include"})

    def yaml(self, path: Path) -> Document:
        """A file as it stands."""
        if path not in self._documents:
            self._documents[path] = read_yaml(path)
        return self._documents[path]

    def find(self, document: Document, address: Address, name: object) -> Path:
        """The file that a key names, relative to the file that holds the key."""

        def refuse(why: str, remedy: str) -> InputError:
            return document.error(address, f'"{address[0]}" names "{name}", {why}.', remedy)

        if not isinstance(name, str) or not name.strip() or "\0" in name:
            raise refuse("which is not a path", "Give the path of one file.")
        path = Path(document.place(*address).file).parent / name.strip().replace("\\", "/")
        try:
            real = path.resolve()  # Links are followed, so that none leads out.
            exists = real.is_file()
        except (OSError, RuntimeError):
            real, exists = path, False
        inside = [real.relative_to(root) for root in self._roots if real.is_relative_to(root)]
        if not inside:
            raise refuse(
                "which is outside the working folder and the folder that holds the suite",
                "Copy the file in, or work from a folder that holds it.",
            )
        hidden = all(any(part.startswith(".") for part in own.parts) for own in inside)
        if hidden or real.suffix.lower() in _KEY_FILES:
            raise refuse("which is hidden or may hold keys", "Copy what is needed to a plain file.")
        if not exists:
            raise refuse("which is not a file", "A path is relative to the file that holds it.")
        self.named.add(real)
        return path
