from tests.support.examples.form import ERROR, RENAME, Example

LEASE = {"name": "$unique", "start_date": "2099-01-01 00:00", "end_date": "2099-01-02 00:00"}
LEASE |= {"reservations": [{"resource_type": "physical:host", "min": 1, "max": 1}]}

EXAMPLES = {
    "OS::Blazar::Host": Example({"name": "$unique", "extra_capability": {"gpu": "yes"}}, replace=RENAME, admin=True),
    "OS::Blazar::Lease": Example(LEASE, replace=RENAME, error=("leases", ERROR)),
}
