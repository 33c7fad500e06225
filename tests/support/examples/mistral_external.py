from tests.support.examples.form import NOTE, Example

ACTIONS = {action: {"workflow": "$workflow"} for action in ("CREATE", "UPDATE", "DELETE")}

EXAMPLES = {
    "OS::Mistral::ExternalResource": Example(
        {"actions": ACTIONS}, {"input": {"size": 2}}, NOTE, leaves=["executions"], setting=True
    )
}
