from tests.support.examples.form import ERROR, NOTE, RENAME, Example

NEEDS = {
    "zone": ("OS::Designate::Zone", {"name": "needed.example.", "email": "root@example.org"}),
}

EXAMPLES = {
    "OS::Designate::RecordSet": Example(
        {"zone": "$zone", "type": "TXT", "records": ["a"]}, {"records": ["b"]}, RENAME, ("recordsets", ERROR)
    ),
    "OS::Designate::Zone": Example(
        {"name": "a.example.", "email": "a@example.org"}, NOTE, {"name": "b.example."}, ("zones", ERROR)
    ),
}
