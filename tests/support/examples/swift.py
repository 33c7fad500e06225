from tests.support.examples.form import Example

EXAMPLES = {
    "OS::Swift::Container": Example({"X-Account-Meta": {"a": "b"}}, replace={"X-Container-Read": ".r:*"}),
}
