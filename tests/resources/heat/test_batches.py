from datetime import UTC, datetime
from itertools import count, product

from stoker.resources.composite import Member
from stoker.resources.heat.batches import Pace, Rollout

OLD, NEW = {"type": "old"}, {"type": "new"}


def standing(definitions, failed=()):
    return [Member(name, each, name, name, name in failed, datetime.now(UTC)) for name, each in definitions.items()]


def numbered(size, definition):
    return {str(index): definition for index in range(size)}


def test_every_rollout_ends_within_its_batch_size_and_above_its_minimum():
    for before, after, size, minimum in product(range(1, 7), range(1, 7), range(1, 8), range(8)):
        now, wanted = numbered(before, OLD), numbered(after, NEW)
        spares = ((f"spare{index}", NEW) for index in count())
        *batches, last = Rollout(standing(now), wanted, Pace(size, minimum)).batches(spares)
        for batch in batches:
            assert 0 < len(batch) <= size
            assert len(now.keys() - batch.keys()) >= min(minimum, before, after)
            now |= batch
        assert {name for name in wanted if now.get(name) != NEW} == last.keys()
        assert len(last) <= size
        assert after - len(last) >= min(minimum, before, after)


def test_members_that_never_served_are_mended_at_once_and_do_not_count_as_in_service():
    members = standing(numbered(4, OLD), failed={"2", "3"})
    batches = Rollout(members, numbered(4, NEW), Pace(3, 2)).batches([])
    assert list(batches) == [{"2": NEW, "3": NEW}, {"0": NEW, "1": NEW}]
