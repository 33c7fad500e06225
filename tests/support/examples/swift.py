from tests.support.examples.form import Example
from tests.support.examples.nova import SERVER

NEEDS = {
    "swift_handle": ("OS::Heat::SwiftSignalHandle", {}),
    "swift_signalling": (
        "OS::Nova::Server",
        SERVER | {"user_data_format": "RAW", "user_data": "$swift_handle.curl_cli"},
    ),
}

EXAMPLES = {
    "OS::Swift::Container": Example({"X-Account-Meta": {"a": "b"}}, replace={"X-Container-Read": ".r:*"}),
    "OS::Heat::SwiftSignal": Example(
        {"handle": "$swift_handle", "timeout": 60, "after": "$swift_signalling"},
        replace={"timeout": 90},
        setting=True,
        simulated=True,
    ),
    "OS::Heat::SwiftSignalHandle": Example({}, setting=True),
}
