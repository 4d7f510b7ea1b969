"""Makes the extension and the Python parts importable. Build the extension first, with `cargo build`."""

import importlib.machinery
import importlib.util
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
LIBRARY = os.environ.get("PATHCOMB_PYTHON_RUNTIME", str(TARGET / "debug" / "libpathcomb_runtime.so"))

sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "crates" / "python" / "py"))
loader = importlib.machinery.ExtensionFileLoader("pathcomb_runtime", LIBRARY)
runtime = importlib.util.module_from_spec(importlib.util.spec_from_loader(loader.name, loader))
loader.exec_module(runtime)
sys.modules[loader.name] = runtime
