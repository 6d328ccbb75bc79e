"""Read a docstring. Code in a digest must not, since every comment would then count for it."""

import inspect


def get_summary_line(target: object) -> str:
    return (inspect.getdoc(target) or "").partition("\n")[0]
