"""The template and expression language of scenario and rule files: Jinja, bounded.

These files come from strangers. They can read the values given to them and call a few functions,
and nothing else. Every loop and every value they build is charged to a `Budget`.
"""

from standoff.expressions.compiler import Condition, Expression, Program, Template
from standoff.expressions.limits import Budget, ExpressionError

__all__ = ["Budget", "Condition", "Expression", "ExpressionError", "Program", "Template"]
