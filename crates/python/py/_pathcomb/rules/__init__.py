"""Reports the calls that interface rules watch. The monitors are in Rust, and so is the form of a rule."""

from .events import Recorder, begin_run
from .subjects import Subjects

__all__ = ["Recorder", "Subjects", "begin_run"]
