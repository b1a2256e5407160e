"""What an episode is made of: tools, solver, scorers, judge and sandbox.

`inspect eval` reaches these through `tasks`, and `standoff run` through `batch.runner`.
"""
