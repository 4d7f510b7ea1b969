"""A project whose names, lines and values would do harm if a report took them for anything but text."""

import json
import re
import zipfile

import jsonschema
from harness import required

FOLDER = 'a "b" <img src=x onerror=alert(1)> #?%\x1b[2J\u202e'
ODD = f"{FOLDER}/odd.py"
MARKUP = "</script><script>window.broken = 1</script><!--"
STEERING = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""What must never reach a terminal or a reader as it is."""

SOURCE = f'''\
def größe(text: str):
    if text == "{MARKUP}\\0\\ud800\\x1b[31m\\n\\u202e\\"'":
        assert not text, text  # BUG assertion {MARKUP} \x1b[31m \x9b \u202e {{0}} [a](1)
    return len(text)
'''
LATIN = """\
# -*- coding: iso-8859-15 -*-
def price(cents: int):
    if cents > 100:
        if cents < 50:
            return "never"
        return "€ high"
    return "low"
"""
DOOR = """\
class Door:
    def open(self): ...
    def shut(self): ...
def leave(hour: int):
    door = Door()
    door.open()
    if hour == 23:
        door.open()  # BUG rule
"""


def add_broken_rule(project):
    project.write("door.py", DOOR)
    project.write(
        "door.toml", '[[rule]]\nname = "doors"\nsubject = "Door"\non = "call"\nregex = "(open ; shut)*"\n'
    )
    return project


def add_odd_files(project):
    (project / FOLDER).mkdir()
    (project / ODD).write_bytes(SOURCE.encode("utf-8-sig"))
    (project / "latin.py").write_bytes(LATIN.replace("\n", "\r\n").encode("iso-8859-15"))
    return project


def read_sarif(project, name):
    """The only run of a log that is valid against the schema."""
    with zipfile.ZipFile(required("PATHCOMB_TEST_SARIF_JAR")) as jar:
        schema = json.loads(jar.read("schema/sarif-schema-2.1.0.json"))
    formats = jsonschema.FormatChecker(["uri", "uri-reference"])
    log = json.loads(project.read(name))
    jsonschema.Draft7Validator(schema, format_checker=formats).validate(log)
    (run,) = log["runs"]
    return run
