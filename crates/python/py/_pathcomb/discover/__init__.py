"""Reports facts about an imported module. What follows from them is decided in Rust.

The form of the facts is documented where they are read, in `src/discover/facts.rs` and `syntax.rs`.
"""

import json
import warnings
from types import ModuleType
from typing import Any

from .configured import Unreadable
from .digests import Digests
from .survey import Survey

TOO_DEEP = "it is nested too deeply; the limit is about 900 operators in a row, or as many `elif`s"


def describe(
    module: ModuleType,
    source_path: str,
    roots: list[str],
    options: dict[str, Any] | None = None,
    known: dict[str, object] | None = None,
) -> str:
    """The facts, with those that are `known` already, as JSON text. Or else a refusal."""
    options = options or {}
    with warnings.catch_warnings():
        # The import has already shown whatever parsing the source warns of.
        warnings.simplefilter("ignore")
        try:
            facts = Survey(module, source_path, roots, options.get("hints", [])).facts()
            facts["digests"] = Digests(module, source_path).by_line() if options.get("compares") else []
        except Unreadable as error:
            return refusal(str(error))
        except RecursionError:
            return refusal(TOO_DEEP)
        facts.update(known or {})
    # Literals keep their surrogates as numbers. Anywhere else, one would make the JSON invalid.
    return json.dumps(facts, ensure_ascii=False, separators=(",", ":")).encode(errors="replace").decode()


def refusal(problem: str, line: int | None = None) -> str:
    """What to send in place of the facts, when the user has something to mend."""
    printable = "".join(it if it.isprintable() else ascii(it)[1:-1] for it in problem)
    return f"!:{line}: {printable}" if line else f"!: {printable}"
