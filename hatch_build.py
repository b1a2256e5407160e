"""Gives the package its dependencies, less any engine that has no wheel for the building Python.

Environment markers cannot see musl, an old glibc or macOS, or a 32-bit Python on a 64-bit system.
Wheel tags can, and an install from source builds on the Python that it installs into.
"""

from fnmatch import filter as matching

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging import tags


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, object]) -> None:
        here = list(tags.platform_tags())
        metadata["dependencies"] = self.config["dependencies"] + [
            engine["requirement"]
            for engine in self.config["engines"]
            if any(matching(here, wheel) for wheel in engine["wheels"])
        ]
