"""Zaqar: queues, and who hears of their messages."""

TYPES = {
    "OS::Zaqar::MistralTrigger": "subscriptions:MistralTrigger",
    "OS::Zaqar::Queue": "queues:Queue",
    "OS::Zaqar::SignedQueueURL": "queues:SignedURL",
    "OS::Zaqar::Subscription": "subscriptions:Subscription",
}
