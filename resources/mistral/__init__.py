"""Mistral: workflows, and triggers that run them by the clock."""

TYPES = {
    "OS::Mistral::CronTrigger": "triggers:CronTrigger",
    "OS::Mistral::ExternalResource": "external:ExternalResource",
    "OS::Mistral::Workflow": "workflows:Workflow",
}
