from tests.support.optional import writer

template = writer("Manila")


def share(**levels):
    rules = [{"access_to": user, "access_type": "user", "access_level": level} for user, level in levels.items()]
    return template(files=("Share", {"share_protocol": "NFS", "size": 1, "access_rules": rules}))


async def test_rules_are_added_once_the_share_is_ready_and_only_ours_are_removed(stoker, sandbox):
    sandbox.pace("shares", ready=0.1)
    stack = await stoker.create(share(build="rw", web="ro", old="ro"))
    made = sandbox.objects("shares")[await stack.physical_id("files")]
    kept = made["_rules"][0]["id"]
    made["_rules"].append({"id": "theirs", "access_to": "backup", "access_type": "user", "access_level": "ro"})
    await stack.update(share(build="rw", web="rw"))
    levels = {rule["access_to"]: rule["access_level"] for rule in made["_rules"]}
    assert levels == {"build": "rw", "backup": "ro", "web": "rw"} and made["_rules"][0]["id"] == kept
