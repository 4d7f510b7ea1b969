"""The one rule for what an exception means, shared by the search and the replay.

Call `project.add_module` first, so that the project's `raise` statements are known.
"""

from __future__ import annotations

import ast
import io
import re
from collections.abc import Mapping, Sequence, Set
from functools import cache
from inspect import CO_VARARGS
from itertools import islice, takewhile
from opcode import opmap
from types import CodeType, FrameType, TracebackType

from . import contracts, project
from .visible import is_projects

DELIBERATE = "deliberate"
"""A `raise` statement of the project raised it, the code asked to exit, or the callee promises or refuses."""
FAULT = "fault"
REJECTED = "rejected"
"""The case itself has broken a contract or given a poor stand-in, or a test has declined its input."""
MISMATCH = "mismatch"
"""An operation did not fit the type or form of its operands."""
RECURSION = "recursion"
"""The stack ran out, for a large input or for want of an end."""
MEMORY = "memory"
"""A value was more than the machine can hold: too large for memory or a C integer, or a lone surrogate."""

_MOST_FRAMES = 20
_RAISE = opmap["RAISE_VARARGS"]
_LOAD_ASSERTION_ERROR = opmap.get("LOAD_ASSERTION_ERROR") or opmap["LOAD_COMMON_CONSTANT"]
_UNPACKING = ("not enough values to unpack", "too many values to unpack")
_TOO_LARGE = re.compile(
    "too large to convert to C|into an index-sized integer|is greater than maximum|is less than minimum"
    "|(is|are) too long|has too many items|for integer string conversion"
)
_MENTION = (
    r"(?is)(?<!never )(?<!not )(?<!n't )\b(?:raise[sd]?|throws?)\b(?:(?!\bno\b|\. |\n\s*\n).){0,200}?\b%s\b"
)
_OPERAND = r"""'([\w.]+)'|(?:, not|\(not|, got|got type|not iterable:|of type) "?([\w.]+)|([\w.]+) found$"""


def classify(error: BaseException) -> tuple[str, str]:
    """Return the exception's cause, which is one of the constants above, and its kind as a finding."""
    if breach := contracts.breach_of(error):
        return FAULT if breach.place or _callers(error, breach) else REJECTED, "assertion"
    if type(error).__module__ in ("builtins", "_pytest.outcomes") and hasattr(error, "pytrace"):
        return FAULT if type(error).__name__ == "Failed" else REJECTED, "assertion"
    if isinstance(error, SystemExit) or _is_deliberate(error) or contracts.is_declared(error):
        return DELIBERATE, "exception"
    if _exceeds_machine(error):
        return MEMORY, "exception"
    if _is_stand_ins_fault(error):
        return REJECTED, "exception"
    # Which files there are is not the code's doing.
    is_about_file = isinstance(error, OSError) and error.filename is not None
    if is_about_file or _is_promised(error) or _refuses_input(error):
        return DELIBERATE, "exception"
    if isinstance(error, AssertionError):
        return FAULT, "assertion"
    if isinstance(error, IndexError):
        return FAULT, "out-of-bounds"
    if isinstance(error, ZeroDivisionError):
        return FAULT, "division-by-zero"
    if isinstance(error, RecursionError):
        return RECURSION, "exception"
    if isinstance(error, (TypeError, AttributeError)) and not _raises_no_exception(error):
        return MISMATCH, "null-dereference" if "NoneType" in operand_types(error) else "exception"
    if isinstance(error, ValueError) and _message(error).startswith(_UNPACKING):
        return MISMATCH, "exception"
    return FAULT, "exception"


def operand_types(error: BaseException) -> list[str]:
    """Return the bare names of the types that a mismatch blames. Some may be names of other things."""
    if isinstance(error, AttributeError) and getattr(error, "name", None) is not None:
        return [type(error.obj).__name__]
    names = ("".join(groups).rpartition(".")[2] for groups in re.findall(_OPERAND, _message(error)))
    return ["NoneType" if name == "None" else name for name in names]


def line_in(error: BaseException, file: str) -> int | None:
    """Return the line of the innermost frame of the traceback that is in this file."""
    if breach := contracts.breach_of(error):
        places = [*_callers(error, breach), *filter(None, [breach.place])]
        return next((line for name, line in reversed(places) if name == file), None)
    found = None
    entry = error.__traceback__
    while entry is not None:
        if entry.tb_frame.f_code.co_filename == file:
            found = entry
        entry = entry.tb_next
    return found.tb_lineno if found else None


def stack(error: BaseException) -> list[tuple[str, str, int]]:
    """Return the function, file and line of the project's innermost frames, the innermost first."""
    frames = [(it.tb_frame.f_code, it.tb_lineno) for it in contracts.entries(error)]
    own = [(code.co_name, code.co_filename, line) for code, line in frames if project.owns(code.co_filename)]
    return own[::-1][:_MOST_FRAMES]


def _callers(error: BaseException, breach: contracts.Breach) -> list[tuple[str, int]]:
    """Return the project's calls that led to a check."""
    outside = filter(_is_own_call, islice(contracts.entries(error), breach.depth))
    return [(entry.tb_frame.f_code.co_filename, entry.tb_lineno) for entry in outside]


def _is_own_call(entry: TracebackType) -> bool:
    """Return whether it is the project's, and not one by which a decorator passes a call on."""
    code = entry.tb_frame.f_code
    return project.owns(code.co_filename) and not (code.co_freevars and code.co_flags & CO_VARARGS)


def _refuses_input(error: BaseException) -> bool:
    """Return whether a function that the case itself has called fails in the asserts that it starts with."""
    if type(error) is not AssertionError:
        return False
    entries = list(contracts.entries(error))
    if not entries or list(filter(_is_own_call, entries)) != entries[-1:]:
        return False
    return any(entries[-1].tb_lineno in lines for lines in _guards(entries[-1].tb_frame.f_code.co_filename))


@cache
def _guards(file: str) -> list[range]:
    """Return the lines of the leading asserts that read a parameter. In a test, they are claims."""
    found = []
    for node in ast.walk(contracts.syntax_of(file)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not node.name.startswith("test"):
            parameters = {it.arg for it in ast.walk(node.args) if isinstance(it, ast.arg)} - {"self", "cls"}
            body = node.body[ast.get_docstring(node, clean=False) is not None :]
            leading = list(takewhile(_may_lead, body))
            for guard in leading if len(leading) < len(body) else ():
                read = ast.walk(guard.test) if isinstance(guard, ast.Assert) else ()
                if any(getattr(it, "id", "") in parameters for it in read):
                    found.append(range(guard.lineno, (guard.end_lineno or guard.lineno) + 1))
    return found


def _may_lead(node: ast.stmt) -> bool:
    """Return whether it is an assert, or only gives a name to a value that there is already."""
    is_alias = isinstance(node, ast.Assign) and isinstance(node.value, ast.Name | ast.Attribute)
    stores = (it for target in getattr(node, "targets", ()) for it in ast.walk(target))
    return isinstance(node, ast.Assert) or (
        is_alias and not any(isinstance(it, ast.Attribute | ast.Subscript) for it in stores)
    )


def _message(error: BaseException) -> str:
    first = error.args[0] if error.args else ""
    return first if type(first) is str else ""


def _raises_no_exception(error: BaseException) -> bool:
    return type(error) is TypeError and _message(error) == "exceptions must derive from BaseException"


def _exceeds_machine(error: BaseException) -> bool:
    if isinstance(error, UnicodeEncodeError):
        return "\ud800" <= error.object[error.start : error.start + 1] <= "\udfff"
    if type(error) in (OverflowError, ValueError):
        return _TOO_LARGE.search(_message(error)) is not None
    return isinstance(error, MemoryError)


def _is_stand_ins_fault(error: BaseException) -> bool:
    """Return whether an input lacked what a real one has: a file's name, or the body of a method."""
    frames = [entry.tb_frame for entry in contracts.entries(error)]
    if type(error) is NotImplementedError and frames:
        receiver = frames[-1].f_locals.get("self")
        is_bare = receiver is not None and not is_projects(type(receiver))
        return is_bare and not _is_named(type(receiver).__name__, frames)
    if isinstance(error, AttributeError) and error.name in ("name", "mode", "buffer"):
        return type(error.obj) in (io.StringIO, io.BytesIO) and not _is_named(
            type(error.obj).__name__, frames
        )
    lacks_descriptor = type(error) is io.UnsupportedOperation and _message(error) == "fileno"
    return lacks_descriptor and not _is_named("StringIO", frames) and not _is_named("BytesIO", frames)


def _is_named(name: str, frames: list[FrameType]) -> bool:
    """Return whether the project's code under way may have made an object of this class itself."""
    return any(name in it.f_code.co_names for it in frames if project.owns(it.f_code.co_filename))


def _is_promised(error: BaseException) -> bool:
    """Return whether the function that was called from outside the project is meant to raise this."""
    entry = error.__traceback__
    while entry is not None and not project.owns(entry.tb_frame.f_code.co_filename):
        entry = entry.tb_next
    return entry is not None and (
        _follows_protocol(error, entry.tb_frame) or _is_documented(error, entry.tb_frame.f_code)
    )


def _follows_protocol(error: BaseException, frame: FrameType) -> bool:
    code = frame.f_code
    name = code.co_name
    receiver = type(frame.f_locals.get(code.co_varnames[0])) if code.co_argcount else object
    if isinstance(error, KeyError):
        removes = name in ("pop", "popitem", "remove") and issubclass(receiver, Mapping | Set)
        return removes or name in ("__getitem__", "__delitem__")
    if name in ("__getitem__", "__setitem__", "__delitem__") and code.co_argcount > 1:
        key = frame.f_locals.get(code.co_varnames[1])
        # One that checks the index itself is not meant to fail in another way.
        if type(key) is int and isinstance(error, IndexError) and _RAISE not in code.co_code[::2]:
            return True
        if type(key) is slice and type(error) is ValueError and "step cannot be zero" in _message(error):
            return True
    if isinstance(error, IndexError):
        return name in ("__getitem__", "__setitem__", "__delitem__", "pop") and issubclass(receiver, Sequence)
    if isinstance(error, ValueError):
        return name in ("index", "remove") and issubclass(receiver, Sequence)
    return isinstance(error, StopIteration) and name == "__next__"


def _is_documented(error: BaseException, code: CodeType) -> bool:
    # These come from inputs of a wrong type too, whatever the docstring has in mind.
    if isinstance(error, TypeError | AttributeError | AssertionError | RecursionError):
        return False
    docstring = code.co_consts[0] if code.co_consts else None
    names = [kind.__name__ for kind in type(error).__mro__[:-3]]
    return isinstance(docstring, str) and any(
        re.search(_MENTION % f"(?-i:{re.escape(name)})", docstring) for name in names
    )


def _is_deliberate(error: BaseException) -> bool:
    # Raising an exception again only adds outer entries, so the innermost is where it began.
    entry: TracebackType | None = error.__traceback__
    if entry is None:
        return False
    while entry.tb_next is not None:
        entry = entry.tb_next
    code, offset = entry.tb_frame.f_code, entry.tb_lasti
    if not project.owns(code.co_filename) or _raises_no_exception(error):
        return False
    instruction = code.co_code[offset : offset + 2]
    if len(instruction) < 2 or instruction[0] != _RAISE or instruction[1] == 0:
        return False
    return not (type(error) is AssertionError and _ends_assert(code, offset))


def _ends_assert(code: CodeType, offset: int) -> bool:
    instructions = code.co_code
    for earlier in range(offset - 2, -1, -2):
        if instructions[earlier] == _RAISE:
            break
        if instructions[earlier] == _LOAD_ASSERTION_ERROR and instructions[earlier + 1] == 0:
            return True
    return False
