"""Small templates for the API's tests."""

VERSION = {"heat_template_version": "2021-04-16"}


def value(it, **more):
    return {"type": "OS::Heat::Value", "properties": {"value": it}, **more}


def template(resources=None, **sections):
    return {**VERSION, "resources": resources or {}, **sections}


def names(listed, key="stack_name"):
    return [each[key] for each in listed]


def link(item, rel):
    return next(each["href"] for each in item["links"] if each["rel"] == rel)


def error_of(response):
    return response.status, response.json["error"]["type"]
