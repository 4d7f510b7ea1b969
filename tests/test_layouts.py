"""Packages, as projects lay them out."""

import pytest


def test_a_src_layout_with_relative_imports(project):
    project.add("layouts/src_layout").cover("src")
    assert project.uncovered("src/bakery/units.py", "src/bakery/ovens/dial.py") == []
    assert "from bakery.ovens.dial import setting" in project.read("tests/test_dial.py")


@pytest.mark.parametrize("target", ["acme/billing/invoice.py", "acme.billing.invoice"])
def test_a_namespace_package(project, target):
    project.add("layouts/namespace").cover(target)
    assert project.uncovered("acme/billing/invoice.py") == []
    assert "from acme.billing.invoice import note" in project.read("tests/test_invoice.py")


def test_code_that_uses_numpy_and_pandas(project):
    search = project.add("layouts/scientific").cover("frames.py", runs=50)
    assert project.uncovered("frames.py") == []
    assert search.result["findings"] == search.result["incidents"] == []


def test_modules_of_one_name_get_a_file_each(project):
    for package in ["north", "south"]:
        project.write(f"{package}/__init__.py", "")
        project.write(f"{package}/names.py", f"def name():\n    return {package!r}\n")
    project.cover("north", "south")
    assert project.uncovered("north/names.py", "south/names.py") == []
