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
        for _ in range(20):
            stop, _ = Rollout(standing(now), wanted, Pace(size, minimum)).next_stop(spares) or (wanted, ())
            changed = [name for name in stop if now.get(name) != stop[name]]
            untouched = len(stop) - len(changed)
            assert len(changed) <= size
            assert untouched >= min(minimum, before, after)
            if stop is wanted:
                break
            now = stop
        assert stop is wanted


def test_failed_members_are_mended_at_once_and_do_not_count_as_in_service():
    members = standing(numbered(4, OLD), failed={"2", "3"})
    stop = Rollout(members, numbered(4, NEW), Pace(3, 2)).next_stop([])
    assert stop == ({"0": OLD, "1": OLD, "2": NEW, "3": NEW}, {"0", "1"})
