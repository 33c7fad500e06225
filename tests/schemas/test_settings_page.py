from tests.support.settings_page import page


def test_the_page_of_settings_is_current(pytestconfig):
    assert (pytestconfig.rootpath / "docs/settings.md").read_text() == page(), "run `make docs`"
