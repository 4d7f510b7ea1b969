"""Runs pathcomb on a folder of subjects, with several variants and seeds, and compares the variants.

Give the same command again to resume, or to add seeds, variants or subjects.
"""

import argparse
import dataclasses
import hashlib
import itertools
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from runner_report import report
from runner_trial import Trial

SUFFIXES = {".py", ".c", ".java", ".jar"}


def variant(text: str) -> tuple[str, list[str]]:
    name, has_options, options = text.partition("=")
    if not name or not has_options:
        raise argparse.ArgumentTypeError("write NAME=OPTIONS, such as 'dfs=--strategy dfs' or 'default='")
    return name, shlex.split(options)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", type=Path, help="each source file, jar or folder in it is a subject")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the trials and the report")
    parser.add_argument(
        "--variant", type=variant, action="append", metavar="NAME=OPTIONS", help="may be repeated"
    )
    parser.add_argument("--options", type=shlex.split, default="--time 30 --jobs 1", help="for every variant")
    parser.add_argument("--command", choices=["cover", "check"], default="cover")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--pathcomb", default="pathcomb")
    arguments = parser.parse_args()
    arguments.variants = dict(arguments.variant or [("default", [])])
    if arguments.variant and len(arguments.variants) < len(arguments.variant):
        parser.error("two variants have one name")
    if arguments.seeds < 1:
        parser.error("--seeds must be at least 1")
    return arguments


def sources(subject: Path) -> list[Path]:
    files = sorted(subject.rglob("*")) if subject.is_dir() else [subject]
    return [file for file in files if file.suffix in {*SUFFIXES, ".h"} and file.is_file()]


def subjects_in(folder: Path) -> dict[str, Path]:
    entries = (
        entry for entry in sorted(folder.resolve().glob("*")) if not entry.name.startswith((".", "__"))
    )
    subjects = {it.name: it for it in entries if any(file.suffix in SUFFIXES for file in sources(it))}
    if not subjects:
        raise SystemExit(f"{folder} holds no Python, C or Java to run on")
    return subjects


def digest(files: list[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def hardware() -> str:
    models = (
        line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")
    )
    model = next(models, platform.machine()).rpartition(":")[2].strip()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{model}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, Linux {platform.release()}"


def record(file: Path, setup: dict[str, str]) -> None:
    """Trials are comparable only if nothing that the earlier ones rest on has changed."""
    known: dict[str, Any] = json.loads(file.read_text()) if file.exists() else {"setup": {}, "commands": []}
    for name, value in setup.items():
        if known["setup"].setdefault(name, value) != value:
            raise SystemExit(
                f"{file} has `{known['setup'][name]}` for {name}, not `{value}`; name another --out"
            )
    known["commands"].append(shlex.join(sys.argv))
    file.with_suffix(".new").write_text(json.dumps(known, indent=2) + "\n")
    file.with_suffix(".new").replace(file)


def finished(log: Path) -> dict[tuple[str, str, int], Trial]:
    """Takes a half-written last line out of the log."""
    log.touch()
    text = log.read_bytes()
    os.truncate(log, text.rfind(b"\n") + 1)
    trials = (Trial(**json.loads(line)) for line in text.split(b"\n")[:-1])
    return {(trial.subject, trial.variant, trial.seed): trial for trial in trials}


def joined(common: list[str], own: list[str]) -> list[str]:
    """A variant's option replaces the common one of its name. Flags for the compiler go last."""
    lists = [[*words, "--"] for words in (common, own)]
    (shared, shared_flags), (special, flags) = (
        (it[: it.index("--")], it[it.index("--") + 1 : -1]) for it in lists
    )
    replaced = {word.partition("=")[0] for word in special if word.startswith("--")}
    kept, is_kept = [], True
    for word in shared:
        is_kept = word.partition("=")[0] not in replaced if word.startswith("--") else is_kept
        kept += [word] if is_kept else []
    return [*kept, *special, *(["--", *shared_flags, *flags] if shared_flags or flags else [])]


def main() -> None:
    arguments = parse()
    found = shutil.which(arguments.pathcomb)
    if found is None:
        raise SystemExit(f"cannot find {arguments.pathcomb}; name the program with --pathcomb")
    program, subjects = Path(found).absolute(), subjects_in(arguments.subjects)
    version = subprocess.run(
        [program, "--version"], capture_output=True, text=True, check=False
    ).stdout.strip()
    setup = {
        "hardware": hardware(),
        "program": f"{version}, digest {digest([program])}",
        "command": shlex.join([arguments.command, *arguments.options]),
        **{f"variant {name}": shlex.join(options) for name, options in arguments.variants.items()},
    }
    arguments.out.mkdir(parents=True, exist_ok=True)
    texts = {f"subject {name}": digest(sources(path)) for name, path in subjects.items()}
    record(arguments.out / "setup.json", setup | texts)
    log = arguments.out / "trials.jsonl"
    trials = finished(log)
    # The variants take turns, so that a change in the machine's load meets them all alike.
    plan = [
        (s, v, seed) for seed, s, v in itertools.product(range(arguments.seeds), subjects, arguments.variants)
    ]
    for index, key in enumerate(plan, 1):
        if key not in trials:
            trial = trials[key] = Trial(*key)
            print(
                f"[{index}/{len(plan)}] {trial.subject}, {trial.variant}, seed {trial.seed}", file=sys.stderr
            )
            fixed = [
                str(subjects[trial.subject]),
                "--seed",
                str(trial.seed),
                "--no-store",
                "--json",
                "result.json",
            ]
            fixed += ["--out", "tests"] if arguments.command == "cover" else []
            options = joined(arguments.options, arguments.variants[trial.variant])
            trial.measure([str(program), arguments.command, *fixed, *options])
            with log.open("a") as file:
                print(json.dumps(dataclasses.asdict(trial)), file=file)
    facts = {"run as": shlex.join(sys.argv), **setup}
    head = ["# Benchmark", "", *(f"- {name}: `{value or 'no options'}`" for name, value in facts.items())]
    text = "\n".join([*head, *report([trials[key] for key in plan], list(arguments.variants))]) + "\n"
    (arguments.out / "report.md").write_text(text)
    print(text, end="")
    if failed := sum(bool(trials[key].error) for key in plan):
        raise SystemExit(f"{failed} of {len(plan)} trials have failed")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        print("interrupted; the same command resumes", file=sys.stderr)
        sys.exit(130)
