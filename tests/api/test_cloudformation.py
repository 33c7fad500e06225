"""CloudFormation's stack actions, signed by OpenStack's own EC2 signer."""

import json
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest
from keystoneclient.contrib.ec2.utils import Ec2Signer

from tests.support.groups import heat
from tests.support.guests import Guest
from tests.support.stories import hot

TEMPLATE = json.dumps(
    {
        "HeatTemplateFormatVersion": "2012-12-12",
        "Description": "One <value>",
        "Parameters": {"Word": {"Type": "String", "Default": "a"}, "Key": {"Type": "String", "NoEcho": "true"}},
        "Resources": {"Text": {"Type": "OS::Heat::RandomString", "Metadata": {"a b": [1]}}},
        "Outputs": {"Said": {"Value": {"Ref": "Word"}}},
    }
)


def parameters(**values):
    pairs = enumerate(values.items(), 1)
    return {
        f"Parameters.member.{number}.Parameter{side}": text
        for number, pair in pairs
        for side, text in zip(("Key", "Value"), pair, strict=True)
    }


async def call(stoker, action, *, keys=None, method="GET", **given):
    access, secret = keys or (stoker.project, stoker.token)
    given |= {"Action": action, "AWSAccessKeyId": access, "SignatureVersion": "2"}
    request = {"params": given, "verb": method, "host": urlsplit(stoker.url).netloc, "path": "/v1/"}
    given["Signature"] = Ec2Signer(secret).generate(request)
    return await stoker.request(method, "/v1/", token=False, **{"params" if method == "GET" else "data": given})


async def result(stoker, action, **given):
    response = await call(stoker, action, ContentType="JSON", **given)
    assert response.status == 200, response
    return response.json[f"{action}Response"][f"{action}Result"]


def code_of(response):
    return response.status, ElementTree.fromstring(response.text).findtext("Error/Code")


async def test_the_life_of_a_stack(stoker):
    body = {"StackName": "cfn", "TemplateBody": TEMPLATE, "method": "POST"}
    arn = (await result(stoker, "CreateStack", **body, **parameters(Word="b", Key="hush")))["StackId"]
    stack = await (await stoker.stack("cfn")).wait("CREATE_COMPLETE")
    assert arn == f"arn:openstack:heat::{stoker.project}:stacks/cfn/{stack.id}"
    assert code_of(await call(stoker, "CreateStack", **body, **parameters(Key="x"))) == (400, "AlreadyExists")

    [shown] = (await result(stoker, "DescribeStacks", StackName=arn))["Stacks"]
    assert [(it["OutputKey"], it["OutputValue"]) for it in shown["Outputs"]] == [("Said", "b")]
    assert "hush" not in str(shown)
    assert [it["StackStatus"] for it in (await result(stoker, "ListStacks"))["StackSummaries"]] == ["CREATE_COMPLETE"]
    assert (await result(stoker, "GetTemplate", StackName="cfn"))["TemplateBody"] == json.loads(TEMPLATE)
    events = (await result(stoker, "DescribeStackEvents", StackName="cfn"))["StackEvents"]
    assert "OS::Heat::RandomString" in [event["ResourceType"] for event in events]

    [listed] = (await result(stoker, "ListStackResources", StackName="cfn"))["StackResourceSummaries"]
    found = await result(stoker, "DescribeStackResources", PhysicalResourceId=listed["PhysicalResourceId"])
    assert [(it["StackId"], it["LogicalResourceId"]) for it in found["StackResources"]] == [(arn, "Text")]
    xml = (await call(stoker, "DescribeStackResource", StackName="cfn", LogicalResourceId="Text")).text
    assert json.loads(ElementTree.fromstring(xml).findtext(".//Metadata")) == {"a b": [1]}

    stranger = stoker.as_project()
    assert code_of(await call(stranger, "DescribeStacks", StackName=arn)) == (400, "InvalidParameterValue")
    assert (
        await call(stranger, "DescribeStackResources", PhysicalResourceId=listed["PhysicalResourceId"])
    ).status == 400

    await result(stoker, "UpdateStack", **body, **parameters(Word="c", Key="hush"))
    assert await (await stack.wait("UPDATE_COMPLETE")).outputs() == {"Said": "c"}
    await result(stoker, "DeleteStack", StackName="cfn")
    await stack.wait("DELETE_COMPLETE")


async def test_a_template_is_validated(stoker):
    described = await result(stoker, "ValidateTemplate", TemplateBody=TEMPLATE)
    assert [(it["ParameterKey"], it["NoEcho"]) for it in described["Parameters"]] == [
        ("Word", "false"),
        ("Key", "true"),
    ]


@pytest.mark.parametrize(
    ("action", "given", "refusal"),
    [
        ("ListStacks", {"keys": ("project", "wrong")}, (403, "SignatureDoesNotMatch")),
        ("ListStacks", {"Timestamp": "2020-01-01T00:00:00Z"}, (400, "RequestExpired")),
        ("Reboot", {}, (400, "InvalidAction")),
        ("CreateStack", {"StackName": "a"}, (400, "MissingParameter")),
        ("CreateStack", {"DisableRollback": "true", "OnFailure": "ROLLBACK"}, (400, "InvalidParameterCombination")),
    ],
)
async def test_refusals_carry_cloudformations_codes(stoker, action, given, refusal):
    assert code_of(await call(stoker, action, **given)) == refusal


async def test_a_guests_key_runs_no_stack_action(stoker):
    stack = await stoker.create(hot(server=heat("DeployedServer")))
    cfn = (await Guest.of(stack)).settings["cfn"]
    given = {"keys": (cfn["access_key_id"], cfn["secret_access_key"]), "StackName": stack.name}
    for action in ("DeleteStack", "DescribeStacks", "ListStacks"):
        assert code_of(await call(stoker, action, LogicalResourceId="server", **given)) == (403, "AccessDenied")
