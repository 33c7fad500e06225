from tests.support.examples.form import RENAME, Example

NEEDS = {
    "queue": ("OS::Zaqar::Queue", {}),
}

EXAMPLES = {
    "OS::Zaqar::MistralTrigger": Example({"queue_name": "$queue", "workflow_id": "$workflow"}, {"input": {"a": 1}}),
    "OS::Zaqar::Queue": Example({}, {"metadata": {"a": 1}}, RENAME),
    "OS::Zaqar::Subscription": Example(
        {"queue_name": "$queue", "subscriber": "mailto:a@example.org"}, {"options": {"a": 1}}
    ),
    "OS::Zaqar::SignedQueueURL": Example({"queue": "$queue"}, replace={"ttl": 60}, setting=True),
}
