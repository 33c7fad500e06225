"""Swift's containers, and the signals that guests leave in one."""

TYPES = {
    "OS::Heat::SwiftSignal": "signals:SwiftSignal",
    "OS::Heat::SwiftSignalHandle": "signals:SwiftSignalHandle",
    "OS::Swift::Container": "container:Container",
}
