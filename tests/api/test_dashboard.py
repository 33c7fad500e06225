"""The web dashboard, in the system's Chromium."""

import asyncio
import json
import os
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from stoker.cli.working import working
from tests.api.documents import template
from tests.conftest import NO_BROWSER
from tests.support.templates import network

MARKUP = "<img src=x onerror=alert(1)>"  # with no slash, which a name cannot hold

expect.set_options(timeout=20_000)


def stand_in(depends_on=(), **properties):
    return {"type": "OS::Heat::TestResource", "depends_on": [*depends_on], "properties": properties}


@pytest.fixture(scope="module")
async def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(NO_BROWSER)
    async with async_playwright() as playwright, await playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@pytest.fixture
async def page(browser):
    """A test fails if a script does, or if the page breaks its own security policy."""
    page, errors = await browser.new_page(), []
    page.on("pageerror", errors.append)
    page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
    yield page
    await page.close()
    assert not errors


async def sign_in(page, stoker, token=None):
    await page.goto(f"{stoker.url}/ui")
    await page.get_by_label("Project").fill(stoker.project)
    await page.get_by_label("Token").fill(token or stoker.token)
    await page.keyboard.press("Enter")


async def press(page, name):
    await page.get_by_role("link", name=name, exact=True).or_(page.get_by_role("button", name=name, exact=True)).click()


async def test_only_its_own_files_are_served_and_under_a_strict_policy(stoker):
    response = await stoker.request("GET", "/ui/", token=False)
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    assert (await stoker.request("GET", "/ui/..%2Fapp.py", token=False)).status == 404


async def test_a_user_plans_a_stack_watches_it_complete_finds_drift_and_updates_it(page, stoker, cloud, sandbox):
    await sign_in(page, stoker, "wrong")
    await expect(page.get_by_role("alert")).to_contain_text("needs a valid")
    await sign_in(page, stoker)
    await press(page, "New stack")
    await page.get_by_label("Name", exact=True).fill("web")
    await page.get_by_label("Template").fill("heat_template_version: never")
    await press(page, "Plan")
    await expect(page.get_by_label("Plan")).to_contain_text("Refused")

    held = {"resource_registry": {"resources": {"last": {"hooks": "pre-create"}}}}
    await page.get_by_label("Template").fill(json.dumps(network("web", ports=1, last=stand_in(["subnet"]))))
    await page.get_by_label("Environment").fill(json.dumps(held))
    await press(page, "Plan")
    await expect(page.get_by_label("Plan")).to_contain_text("4 to create")
    await press(page, "Apply")
    await expect(page.get_by_text("last waits for the hook")).to_be_visible()
    stack = await stoker.stack("web")
    await stack.signal("last", {"unset_hook": "pre-create"})
    await expect(page.get_by_role("status")).to_contain_text("Create complete")
    await expect(page.locator(".node.good")).to_have_count(4)

    await press(page, "Timeline")
    await expect(page.locator(".critical a")).to_have_text(["net", "subnet", "last"])

    await cloud.put("network", f"/networks/{await stack.physical_id('net')}", {"network": {"name": MARKUP}})
    await press(page, "Drift")
    await press(page, "Check now")
    await expect(page.get_by_text(f"name should be web/net, and is {MARKUP}")).to_be_visible()

    old_subnet = await stack.physical_id("subnet")
    await press(page, "Update")
    await page.get_by_label("Template").fill(json.dumps(network("web", ports=1, cidr="198.51.100.0/24")))
    await press(page, "Plan")
    await expect(page.get_by_text("cidr: 192.0.2.0/24 → 198.51.100.0/24 forces replacement")).to_be_visible()
    await press(page, "Apply")
    await expect(page.get_by_role("status")).to_contain_text("Update complete")
    await page.locator(".face", has_text="OS::Neutron::Subnet").press("Enter")
    await expect(page.get_by_label("Resource")).to_contain_text(f"{old_subnet} is gone")
    await press(page, "History")
    await page.get_by_role("button", name="Changes").first.click()
    await expect(page.locator("ins", has_text="198.51.100.0/24")).to_be_visible()
    await stack.delete()
    await expect(page.get_by_role("status")).to_contain_text("Delete complete")


async def test_a_nested_failure_is_traced_to_its_cause_and_markup_stays_text(page, stoker):
    outer = template({"tier": {"type": "inner.yaml"}, "after": stand_in(["tier"])})
    inner = json.dumps(template({MARKUP: stand_in(fail=True, value=MARKUP)}))
    outer |= {"description": MARKUP, "outputs": {"note": {"value": MARKUP}}}
    await stoker.create(outer, name="broken", files={"inner.yaml": inner}, expect="CREATE_FAILED")
    await stoker.create(template({}), name="sound")
    await stoker.as_project().create(template({}), name="foreign")

    await sign_in(page, stoker)
    await expect(page.locator("td a")).to_have_text(["sound", "broken"])
    await page.get_by_role("searchbox").fill("failed")
    await expect(page.locator("tbody tr")).to_contain_text([MARKUP])
    await press(page, "broken")
    await expect(page.get_by_label("Root cause")).to_contain_text(f"Test Resource failed {MARKUP}")
    await press(page, "Open tier")
    await expect(page.locator(".node.bad strong")).to_have_text(MARKUP)
    await press(page, f"tier/{MARKUP}")
    await expect(page.get_by_label("Resource").locator("dt:text-is('value') + dd")).to_have_text(MARKUP)
    for tab in "Resources", "Timeline", "Events", "Outputs":
        await press(page, tab)
        await expect(page.locator(".split")).to_contain_text(MARKUP)
        assert not await page.locator("main img").count()


async def test_a_description_that_is_a_map_sets_no_attributes(page, stoker):
    outputs = {"note": {"value": "plain", "description": {"title": "planted", "style": "position: fixed"}}}
    await stoker.create(template({}, outputs=outputs), name="odd")

    await sign_in(page, stoker)
    await press(page, "odd")
    await press(page, "Outputs")

    await expect(page.get_by_role("row", name="note")).to_contain_text('"title": "planted"')
    assert not await page.locator("td[title], td[style]").count()


async def test_the_backlog_rises_with_no_worker_and_drains_with_one(page, start_stoker):
    stoker = await start_stoker(workers=0)
    await sign_in(page, stoker)
    await press(page, "Queue")
    await expect(page.get_by_role("status")).to_contain_text("No worker is alive")
    await stoker.create(template({f"r{number}": stand_in() for number in range(7)}), expect=None)
    await expect(page.locator("#ready strong")).to_have_text("7")
    async with working(stoker.engine, asyncio.Event()):
        await expect(page.locator("#ready strong")).to_have_text("0")
        await expect(page.get_by_role("status")).to_contain_text("Work is flowing")
