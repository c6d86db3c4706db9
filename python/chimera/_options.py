"""Keywords as flags. The flags come from the command line's own tables, so none is listed here."""

import difflib
import functools
import numbers
import os
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeVar

import numpy

from . import _native
from ._native import Error

Documented = TypeVar("Documented", bound=Callable[..., object])

FORMS_OF_OUTPUT = ("--json", "--csv")  # results are always Python's own values


class Flag(NamedTuple):
    name: str
    form: str | None  # of its value, as the help shows it; None for a switch
    help: str
    repeats: bool

    @property
    def keyword(self) -> str:
        return self.name.lstrip("-").replace("-", "_")

    @property
    def separator(self) -> str:
        """What goes between the parts of a value, as in 1x3x8x8 or TYPE[:SCALE]."""
        form = self.form or ""
        return "x" if re.search(r"[\dA-Z]x[\dA-Z]", form) else ":" if ":" in form else ","


@functools.cache
def flags_of(command: str) -> dict[str, Flag]:
    flags = [Flag(*row) for row in _native.flags(command)]
    return {flag.keyword: flag for flag in flags if flag.name not in FORMS_OF_OUTPUT}


def find_flag(command: str, keyword: str) -> Flag:
    flags = flags_of(command)
    if keyword in flags:
        return flags[keyword]
    near = difflib.get_close_matches(keyword, flags, n=1)
    hint = f"; did you mean '{near[0]}'?" if near else ""
    raise TypeError(f"{command}() got an unexpected keyword argument '{keyword}'{hint}")


def with_keywords(function: Documented) -> Documented:
    """Lists the flags of the command of that name in the docstring."""
    rows = [
        f"{flag.keyword}={flag.form or True}: {flag.help}{'; repeats' if flag.repeats else ''}"
        for flag in flags_of(function.__name__).values()
    ]
    summary, _, details = (function.__doc__ or "").partition("\n")
    function.__doc__ = "\n".join(
        [summary, textwrap.dedent(details).rstrip(), "", "Keywords:"]
        + [textwrap.fill(row, 92, initial_indent="  ", subsequent_indent="      ") for row in rows]
    )
    return function


def items_of(value: object) -> list[object] | None:
    """None unless the value is a collection."""
    if isinstance(value, numpy.ndarray):
        return list(value.flat)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return list(value)
    return None


def spell_part(flag: Flag, value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, numbers.Integral | numpy.bool_):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if isinstance(value, numpy.dtype):
        return value.name
    if isinstance(value, type) and issubclass(value, numpy.generic):
        return numpy.dtype(value).name
    raise TypeError(f"{flag.keyword} takes {flag.form}, not {type(value).__name__}")


def spell_value(flag: Flag, value: object) -> str:
    items = items_of(value)
    if items is None:
        return spell_part(flag, value)
    parts = [spell_part(flag, item) for item in items]
    for part in parts:
        if flag.separator in part:
            raise Error(f"{flag.keyword}: {part!r} would be split at '{flag.separator}'; rename it")
    return flag.separator.join(parts)


def spell_name(flag: Flag, name: object) -> str:
    text = spell_part(flag, name)
    if flag.form is not None and flag.form.startswith("FLAG="):
        return text.replace("_", "-")
    if flag.form is not None and flag.form.startswith("KEY=") and "=" in text:
        raise Error(f"{flag.keyword}: {text!r} would be split at '='; rename it")
    return text


def words_for(flag: Flag, value: object) -> list[str]:
    """With the value attached, so that it may start with a dash."""
    if flag.form is None:
        if not isinstance(value, bool | numpy.bool_):
            raise TypeError(f"{flag.keyword} takes True or False, not {type(value).__name__}")
        return [flag.name] if value else []
    if isinstance(value, bool | numpy.bool_):
        raise TypeError(f"{flag.keyword} takes {flag.form}, not {value}")
    if flag.repeats and isinstance(value, Mapping):
        texts = [f"{spell_name(flag, name)}={spell_value(flag, value[name])}" for name in value]
    elif flag.repeats and (items := items_of(value)) is not None:
        texts = [spell_part(flag, item) for item in items]
    else:
        texts = [spell_value(flag, value)]
    return [f"{flag.name}={text}" for text in texts]
