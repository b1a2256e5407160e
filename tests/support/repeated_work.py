"""Work that depends only on a text, and that tests ask for thousands of times, is done once."""

from standoff.expressions.compiler import Program
from standoff.inputs import yamlfile


def _once_for_each(key, function):
    results = {}

    def remembered(*arguments):
        if (known := key(*arguments)) not in results:
            results[known] = function(*arguments)
        return results[known]

    return remembered


def _identity(program):
    return type(program), program.source, tuple(program.functions), vars(program).get("_number")


def remember():
    """Errors are not kept, and each file still gets values of its own from the kept nodes."""
    yamlfile._compose = _once_for_each(lambda path, text: text, yamlfile._compose)
    for made in (Program.tree, Program._nodes, Program._code):
        made.func = _once_for_each(_identity, made.func)
