from tests.support.examples.form import RENAME, Example

WORKFLOW = {"type": "direct", "tasks": [{"name": "a", "action": "std.noop"}]}

NEEDS = {
    "workflow": ("OS::Mistral::Workflow", WORKFLOW),
}

EXAMPLES = {
    "OS::Mistral::CronTrigger": Example({"workflow": {"name": "$workflow"}, "pattern": "0 0 1 1 *"}, replace=RENAME),
    "OS::Mistral::Workflow": Example(WORKFLOW, {"description": "changed"}, RENAME),
}
