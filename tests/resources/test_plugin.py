"""The plug-in in examples/ is built and installed, into a folder of its own."""

import os
import subprocess
import sys

import pytest

from stoker.resources.registry import type_places
from tests.support.optional import exists, writer
from tests.support.stories import ref

template = writer("Cinder")
TEMPLATE = template(
    {"size": ["monday", "size"]},
    disk=("Volume", {"size": 2}),
    monday=("Example::Cinder::Snapshot", {"volume": ref("disk")}),
)


@pytest.fixture(scope="module")
def installed(pytestconfig, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    source = pytestconfig.rootpath / "examples/plugin"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", folder, source], check=True)
    return folder


async def test_installing_a_package_adds_its_type(stoker, cloud, installed, monkeypatch, request):
    assert "Example::Cinder::Snapshot" in await stoker.refusal(TEMPLATE)

    monkeypatch.syspath_prepend(installed)
    type_places.cache_clear()  # stands for the restart that follows an installation
    request.addfinalizer(type_places.cache_clear)
    stack = await stoker.create(TEMPLATE)
    path = f"/snapshots/{await stack.physical_id('monday')}"
    assert await stack.outputs() == {"size": 2}
    assert await exists(cloud, "block-storage", path)
    await stack.delete()
    assert not await exists(cloud, "block-storage", path)


def test_the_plugins_own_test_passes(pytestconfig, installed):
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "examples/plugin/test_snapshot.py"],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"PYTHONPATH": str(installed), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert "1 passed" in run.stdout, run.stdout
