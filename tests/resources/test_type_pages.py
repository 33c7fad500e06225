from stoker.resources.builtin import TYPES
from tests.support.type_pages import RAN_ON_A_REAL_SERVICE, pages


def test_the_pages_of_types_are_current(pytestconfig):
    saved = {path.name: path.read_text() for path in (pytestconfig.rootpath / "docs/types").iterdir()}
    written = pages()
    assert not [name for name in saved | written if saved.get(name) != written.get(name)], "run `make docs`"


def test_only_types_that_exist_are_said_to_have_run():
    assert TYPES.keys() >= RAN_ON_A_REAL_SERVICE
