"""Understands the errors of icontract and deal, which check their own contracts.

Neither says in its errors whose fault a breach is, so that is read from the frames of the traceback.
"""

from __future__ import annotations

import ast
import inspect
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial, wraps
from types import CodeType, FrameType, TracebackType
from typing import Any

from .. import project
from .breach import Breach, BrokenContract, Place

DECLARED = "__pathcomb_declared__"
"""Marks an exception that a docstring's `raises:` lists."""
_BROKEN = "__pathcomb_broken__"
_ICONTRACT = "icontract._checkers"
_DEAL = ("deal._runtime._contracts", "deal._runtime._invariant")


def adapt(truth: Callable[[object], bool] | None = None) -> list[str]:
    """Prepare the libraries that are loaded, and return the files of their wrappers.

    A traced run gives the `truth` that records a decision.
    """
    checkers: Any = sys.modules.get(_ICONTRACT)
    create = getattr(checkers, "_create_violation_error", None)
    if create and not hasattr(create, "__wrapped__"):

        @wraps(create)
        def create_marked(contract: object, resolved_kwargs: object) -> object:
            error = create(contract, resolved_kwargs)
            vars(error)[_BROKEN] = contract
            return error

        checkers._create_violation_error = create_marked
    if truth and checkers:
        checkers.not_check = lambda check, contract: not truth(check)
        # It parses the file and computes the condition again, for each rejected input.
        vars(sys.modules["icontract._represent"])["generate_message"] = lambda **_details: ""
    validators: Any = getattr(sys.modules.get("deal._runtime._validators"), "Validator", None)
    if truth and hasattr(validators, "init"):
        validators.init = _telling(validators.init, truth)
    return [str(sys.modules[name].__file__) for name in (_ICONTRACT, *_DEAL) if name in sys.modules]


def _telling(init: Callable[[Any], None], truth: Callable[[object], bool]) -> Callable[[Any], None]:
    def ask(condition: Callable[..., object], /, *arguments: object, **named: object) -> object:
        answer = condition(*arguments, **named)
        return answer if type(answer) is str else truth(answer)

    def init_telling(validator: Any) -> None:
        init(validator)
        if validator.validator is validator.raw_validator:
            validator.validator = partial(ask, validator.validator)

    return init_telling


def written_class(cls: Any) -> Any:
    """Return the class as it was written. `deal.inv` puts a subclass in its place."""
    while issubclass(type(cls), type) and "_deal_invariants" in vars(cls):
        cls = cls.__bases__[-1]
    return cls


def check_invariants(value: object) -> None:
    """Raise unless the object meets its icontract invariants. deal checks each assignment by itself."""
    for contract in getattr(type(value), "__invariants__", ()) if _ICONTRACT in sys.modules else ():
        vars(sys.modules[_ICONTRACT])["_assert_invariant"](contract, value)


def entries(error: BaseException) -> Iterator[TracebackType]:
    """Yield the entries of the traceback, the outermost first."""
    entry = error.__traceback__
    while entry is not None:
        yield entry
        entry = entry.tb_next


def is_declared(error: BaseException) -> bool:
    """Return whether a function that the exception has left says that it raises such."""
    frames = (entry.tb_frame for entry in entries(error) if _home(entry.tb_frame) == _DEAL[0])
    lists = (each for frame in frames for each in getattr(frame.f_locals.get("self"), "raises", ()))
    return DECLARED in vars(error) or any(type(error) in getattr(each, "exceptions", ()) for each in lists)


def breach_of(error: BaseException) -> Breach | None:
    """Return the broken contract that the exception stands for, if any."""
    if isinstance(error, BrokenContract):
        return error.breach
    if _ICONTRACT not in sys.modules and _DEAL[0] not in sys.modules:
        return None
    frames = [entry.tb_frame for entry in entries(error)]
    for depth, frame in enumerate(frames):
        following = frames[depth + 1] if depth + 1 < len(frames) else None
        home, found = _home(frame), None
        if home == _ICONTRACT and frame.f_code.co_name == "wrapper":
            found = _of_icontract(error, frame, following)
        elif home in _DEAL and following:
            found = _of_deal(error, frame, frames[depth + 1 :])
        if found:
            return found._replace(depth=depth)
    return None


def _home(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _of_icontract(error: BaseException, frame: FrameType, following: FrameType | None) -> Breach | None:
    step = following.f_code.co_name if following and _home(following) == _ICONTRACT else ""
    contract = following.f_locals.get("contract") if following else vars(error).get(_BROKEN)
    if contract is None or (following and not step.startswith("_assert_")):
        return None
    function, has_run = frame.f_locals.get("func"), "result" in frame.f_locals
    failure = "does not hold" if _BROKEN in vars(error) else f"raises {type(error).__name__}"
    if step == "_assert_invariant":
        return _breach("invariant", contract.condition, function if has_run else None, failure)
    return _breach("postcondition" if has_run else "precondition", contract.condition, function, failure)


def _of_deal(error: BaseException, frame: FrameType, inner: list[FrameType]) -> Breach | None:
    names, step = frame.f_locals, frame.f_code.co_name
    is_refusal = _home(inner[-1]) == "deal._runtime._validators"
    failure = "does not hold" if is_refusal else f"raises {type(error).__name__}"
    if inner[0].f_code.co_name == "_deal_validate":
        method = names.get("method") if "result" in names else None
        return _breach("invariant", inner[0].f_locals["validator"].raw_validator, method, failure)
    if not step.startswith("_run_") or _home(inner[0]) != "deal._runtime._validators":
        return None
    contracts, validator = names["self"], names["validator"]
    if validator in contracts.raises and (cause := error.__cause__):
        own = [it for it in entries(cause) if project.owns(it.tb_frame.f_code.co_filename)]
        place = (own[-1].tb_frame.f_code.co_filename, own[-1].tb_lineno) if own else None
        message = (
            f"{contracts.func.__qualname__} raises {type(cause).__name__}, which its contract does not list"
        )
        return Breach(lambda: message, place)
    noun = "precondition" if validator in contracts.pres else "postcondition"
    return _breach(noun, validator.raw_validator, contracts.func, failure)


def _breach(noun: str, condition: Any, function: Any, failure: str) -> Breach:
    code: CodeType | None = getattr(condition, "__code__", None)
    callee = getattr(inspect.unwrap(function), "__code__", None) if function else None
    place = None
    if noun == "postcondition" and code and code.co_name == "<lambda>":
        place = (code.co_filename, code.co_firstlineno)
    elif noun != "precondition" and callee:
        place = definition_of(callee)
    of = "" if noun == "invariant" else f" of {getattr(function, '__qualname__', 'the function')}"
    return Breach(lambda: f"the {noun} `{_text(condition, code)}`{of} {failure}", place)


def _text(condition: object, code: CodeType | None) -> str:
    for node in ast.walk(syntax_of(code.co_filename)) if code and code.co_name == "<lambda>" else ():
        if isinstance(node, ast.Lambda) and code and node.lineno == code.co_firstlineno:
            return ast.unparse(node.body)
    return str(getattr(condition, "__name__", type(condition).__name__))


@cache
def definition_of(code: CodeType) -> Place | None:
    """Return the place of the `def`. None for code that is not the project's, such as a data class's."""
    if not project.owns(code.co_filename):
        return None
    for node in ast.walk(syntax_of(code.co_filename)):
        decorators = getattr(node, "decorator_list", None)
        if decorators and decorators[0].lineno == code.co_firstlineno:
            return code.co_filename, vars(node)["lineno"]
    return code.co_filename, code.co_firstlineno


@cache
def syntax_of(file: str) -> ast.Module:
    """Return the file's tree, which is empty if it cannot be read."""
    try:
        with open(file, "rb") as source:
            return ast.parse(source.read())
    except (OSError, SyntaxError, ValueError):
        return ast.Module([], [])
