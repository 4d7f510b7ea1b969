//! The examples at the end of each command's help.

pub const MAIN: &str = "\
Examples:
  pathcomb cover src/shop/prices.py     write tests for one file
  pathcomb check src                    find bugs in a folder
  pathcomb diff HEAD src                see what your edits do differently
  pathcomb check --help                 the options of one command

Settings can be kept in pathcomb.toml, or in [tool.pathcomb] of pyproject.toml.

Exit status: 0 done, 1 confirmed findings, 2 wrong usage or set-up, 3 a fault in pathcomb";

pub const COVER: &str = "\
Examples:
  pathcomb cover src/shop/prices.py            write tests/test_prices.py
  pathcomb cover src --out tests/generated     a file of tests for each source file
  pathcomb cover Cart.java::Cart.add           tests of one method
  pathcomb cover src --runs 2000               the same tests on every machine";

pub const CHECK: &str = "\
Examples:
  pathcomb check                               the targets of the configuration
  pathcomb check src/shop --html report.html   a folder, with a page to browse
  pathcomb check parser.c -- -Iinclude         C, with flags for the compiler
  pathcomb check src --changed origin/main     only what this branch touches
  pathcomb check src --baseline known.json --update-baseline
                                               accept today's findings

A comment `pathcomb: ignore[kind]` on a finding's line silences it.";

pub const DIFF: &str = "\
Examples:
  pathcomb diff HEAD src/shop                  your edits against the last commit
  pathcomb diff v1.2 v1.3 src/shop             two revisions
  pathcomb diff old/prices.py new/prices.py --out tests
                                               two files, with a test of each difference";

pub const LIST: &str = "\
Examples:
  pathcomb list src/shop                       each function, or why it is left out
  pathcomb list --changed HEAD                 what your edits touch";

pub const REPLAY: &str = "\
Examples:
  pathcomb replay result.json                  all findings of `check --json result.json`
  pathcomb replay result.json 2                the second, to see whether it is fixed";

pub const MERGE: &str = "\
Examples:
  pathcomb check src --shard 1/2 --json 1.json   on one machine
  pathcomb check src --shard 2/2 --json 2.json   on another
  pathcomb merge 1.json 2.json --sarif all.sarif the result of both";

pub const DOCTOR: &str = "\
Examples:
  pathcomb doctor                              what is found without options
  pathcomb doctor --python .venv/bin/python    whether this interpreter will do";

pub const COMPLETIONS: &str = "\
Examples:
  source <(pathcomb completions bash)          in ~/.bashrc
  source <(pathcomb completions zsh)           in ~/.zshrc, after compinit
  pathcomb completions fish | source           in ~/.config/fish/config.fish";
