"""`stoker doctor` finds each fault, and goes on to the others."""

from yarl import URL

from stoker.cli.doctor import examine
from stoker.engine.store.migrate import upgrade
from stoker.schemas.settings import Settings
from tests.support.processes import run


async def test_faults_are_found_and_mended_one_by_one(database_url, amqp_url, usual_settings, launch):
    async def faults(**settings):
        good = {"database_url": database_url, "amqp_url": amqp_url, **usual_settings}
        found = [finding async for finding in examine(Settings(**good | settings))]
        assert all(finding.remedy for finding in found if finding.verdict != "ok")
        assert "wrong-password" not in str(found)
        return [finding.subject for finding in found if finding.verdict == "FAIL"]

    wrong = {"amqp_url": str(URL(amqp_url).with_password("wrong-password")), "cloud": "nowhere", "token": None}
    assert await faults(database_url=f"{database_url}_not", **wrong) == ["settings", "database", "broker", "account"]
    assert await faults() == ["schema"]
    await upgrade(database_url)
    assert await faults(secret_key="a look ties the database to no key") == []
    async with launch(database_url=database_url):
        assert await faults(secret_key="not the key of this database") == ["key"]
        assert await faults(auth="keystone") == []


async def test_the_command_fails_and_says_what_to_do(database_url):
    done = await run("stoker", "doctor", env={"STOKER_DATABASE_URL": database_url, "STOKER_SECRET_KEY": "k" * 16})
    assert (done.returncode, done.stderr) == (1, "stoker: checks that failed: 3\n")
    assert "stoker db upgrade" in done.stdout
