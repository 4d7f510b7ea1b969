"""Contracts that the project already has: in docstrings, and through icontract and deal."""

from .breach import Breach, BrokenContract
from .docstrings import Unreadable
from .enforce import Host, check_input, enforce
from .libraries import adapt, breach_of, entries, is_declared, syntax_of, written_class

__all__ = [
    "Breach",
    "BrokenContract",
    "Host",
    "Unreadable",
    "adapt",
    "breach_of",
    "check_input",
    "enforce",
    "entries",
    "is_declared",
    "syntax_of",
    "written_class",
]
