import pytest

pytest.register_assert_rewrite("harness")

from harness import Project  # noqa: E402


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module")
def new_project(tmp_path_factory):
    """Makes projects that several tests can share."""
    return lambda *fixtures: Project(tmp_path_factory.mktemp("project")).add(*fixtures)
