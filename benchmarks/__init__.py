"""Measurements, run from the repository's root as `python -m benchmarks.NAME`.

Each prints ratios taken within one run, against fake servers on loopback. See docs/performance.md.
"""
