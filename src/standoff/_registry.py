"""Inspect's entry point. Importing these registers the tasks and the model providers."""

from standoff.harness.baseline_provider import Baseline
from standoff.harness.tasks import o1, subtle, twins, work
from standoff.subjects.embedded.model import embedded
from standoff.subjects.local.model import local

__all__ = ["Baseline", "embedded", "local", "o1", "subtle", "twins", "work"]
