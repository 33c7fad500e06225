"""The metrics, and the alerts and panels that are written against them."""

import asyncio
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from stoker.cli.working import working
from tests.api.documents import template

ROOT = Path(__file__).parents[3]
ALERTS = yaml.safe_load((ROOT / "deploy/prometheus/alerts.yaml").read_text())["groups"][0]["rules"]
PANELS = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())["panels"]
QUERIES = [alert["expr"] for alert in ALERTS] + [target["expr"] for panel in PANELS for target in panel["targets"]]


async def scrape(stoker):
    bearer = f"Bearer {stoker.engine.settings.metrics_token.get_secret_value()}"
    text = (await stoker.request("GET", "/metrics", token=False, headers={"Authorization": bearer})).text
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def total(samples, name, **labels):
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())


async def test_work_is_counted_and_nothing_of_a_project_is_told(stoker, sandbox):
    before = await scrape(stoker)
    failing = {"type": "OS::Heat::TestResource", "depends_on": "inner", "properties": {"fail": True}}
    stack = await stoker.create(
        template({"inner": {"type": "confidential.yaml"}, "confidential": failing}),
        name="confidential",
        files={"confidential.yaml": json.dumps(template({"net": {"type": "Confidential::Net"}}))},
        environment={"resource_registry": {"Confidential::Net": "OS::Neutron::Net"}},
        expect="CREATE_FAILED",
    )
    await stoker.request("GET", "/confidential/path")
    after = await scrape(stoker)

    def rise(name, **labels):
        return total(after, name, **labels) - total(before, name, **labels)

    assert rise("stoker_operations_total", action="create", outcome="failed") == 1
    assert rise("stoker_operations_total", action="create", outcome="complete") == 0  # the nested stack is no operation
    assert rise("stoker_step_seconds_count", type="OS::Neutron::Net") >= 1
    assert rise("stoker_cloud_calls_total", service="network", status="201") == 1
    assert rise("stoker_api_request_seconds_count", route="create_stack", status="2xx") == 1
    assert rise("stoker_queue_delay_seconds_count") >= 1
    assert not re.search(f"confidential|{stoker.project}|{stack.id}", str(after), re.IGNORECASE)

    served = {sample.name: set(sample.labels) | {"job"} for sample in after}
    for query in QUERIES:
        names = re.findall(r"\b(?:stoker|process)_\w+", query)
        assert names
        assert set(names) <= set(served), query
        labels = re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query))) + re.findall(r'(\w+)=~?"', query)
        assert all(set(labels) <= served[name] for name in names), query


async def test_only_the_metrics_token_opens_the_metrics_and_it_opens_nothing_else(stoker, start_stoker):
    for client in stoker, await start_stoker(workers=0, metrics_token=None):
        for sent in "", "Bearer ", "Bearer None", "Bearer é", f"Bearer {client.token}":
            assert (await client.request("GET", "/metrics", headers={"Authorization": sent})).status == 401
    scraper = stoker.engine.settings.metrics_token.get_secret_value()
    assert (await stoker.request("GET", "/stacks", token=scraper)).status == 401


async def test_a_task_that_is_taken_from_a_silent_worker_is_counted(start_stoker):
    stoker = await start_stoker(workers=0)
    stack = await stoker.create(template({"a": {"type": "OS::Heat::None"}}), expect=None)
    lapsed = "INSERT INTO leases SELECT stack_id, name, id, 0, now(), 0 FROM tasks WHERE name = 'a'"
    await stoker.engine.database.pool.execute(lapsed)
    before = await scrape(stoker)
    assert (total(before, "stoker_tasks_ready"), total(before, "stoker_workers")) == (1, 0)
    async with working(stoker.engine, asyncio.Event()):
        await stack.wait("CREATE_COMPLETE")
    expired = "stoker_leases_expired_total"
    assert total(await scrape(stoker), expired) == total(before, expired) + 1


def test_every_alert_has_an_entry_in_the_runbook_and_a_test():
    names = [alert["alert"] for alert in ALERTS]
    assert re.findall(r"^## (\w+)", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE) == names
    assert re.findall(r'alertname="(\w+)"', (ROOT / "deploy/prometheus/alerts_test.yaml").read_text()) == names


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")
def test_the_alerts_fire_when_they_should_and_the_panels_are_valid_promql(tmp_path):
    rules = [{"record": f"q{n}", "expr": query.replace("$__rate_interval", "1m")} for n, query in enumerate(QUERIES)]
    (tmp_path / "panels.yaml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    subprocess.run(["promtool", "check", "rules", tmp_path / "panels.yaml"], check=True)
    subprocess.run(["promtool", "test", "rules", ROOT / "deploy/prometheus/alerts_test.yaml"], check=True)
