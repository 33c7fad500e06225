from tests.support.optional import writer

template = writer("Blazar")


def lease(end):
    held = [{"resource_type": "virtual:instance", "amount": 1, "vcpus": 1, "memory_mb": 512, "disk_gb": 1}]
    period = {"start_date": "2099-01-01 00:00", "end_date": end}
    return template(lease=("Lease", {"name": "night", "reservations": held, **period}))


async def test_a_lease_is_kept_when_its_successor_of_the_same_name_is_refused(stoker, sandbox):
    stack = await stoker.create(lease("2099-01-02 00:00"))
    booked = await stack.physical_id("lease")
    await stack.update(lease("2098-01-02 00:00"), expect="UPDATE_FAILED")
    assert sandbox.objects("leases")[booked]["status"] == "PENDING"
