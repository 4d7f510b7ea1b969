"""Reports facts about an imported module. What follows from them is decided in Rust.

The form of the facts is documented where they are read, in `src/discover/facts.rs` and `syntax.rs`.
"""

import json
import warnings
from types import ModuleType

from .digests import Digests
from .survey import Survey


def describe(module: ModuleType, source_path: str, roots: list[str], *, compares: bool = False) -> str:
    """The facts, as JSON text."""
    with warnings.catch_warnings():
        # The import has already shown whatever parsing the source warns of.
        warnings.simplefilter("ignore")
        facts = Survey(module, source_path, roots).facts()
        facts["digests"] = Digests(module, source_path).by_line() if compares else []
    # Literals keep their surrogates as numbers. Anywhere else, one would make the JSON invalid.
    return json.dumps(facts, ensure_ascii=False, separators=(",", ":")).encode(errors="replace").decode()
