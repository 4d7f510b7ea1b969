# Shared by scripts/demo and scripts/test, which source it from the repository's root.

# Environments, interpreters and wheels that the scripts make. Git ignores it.
dev=$PWD/.dev

# These would replace the files under test.
unset PATHCOMB_Z3 PATHCOMB_PYTHON_RUNTIME
export PIP_DISABLE_PIP_VERSION_CHECK=1

step() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS" >&2; }

fail() {
    echo "error: $1" >&2
    exit 2
}

require_toolchains() {
    PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    command -v cargo >/dev/null || fail "cargo is not on PATH. Install Rust from https://rustup.rs."
    command -v cc >/dev/null || fail "Rust needs a C compiler to link with. Install gcc or clang."
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
        fail "python3 must be CPython 3.10 or later."
}

fresh_venv() {
    python3 -m venv --clear "$1" ||
        fail "python3 cannot make a virtual environment. On Debian and Ubuntu, install python3-venv."
}
