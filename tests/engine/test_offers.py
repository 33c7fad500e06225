"""A worker with eight slots, two of them for overtaking."""

from stoker.engine.queue.contract import Lane
from stoker.workers.offers import Offer, Offers


def take(offers, running):
    taken, room = offers.take(running)
    return [each for offer in taken for each in offer.ids], room


def test_a_stream_of_express_offers_overtakes_but_starves_no_other():
    offers, busy = Offers(8), {1, 2, 3, 4, 5, 6}
    offers.waiting += [Offer([10], Lane.BULK, None), *(Offer([each], Lane.EXPRESS, None) for each in range(20, 25))]

    assert take(offers, busy) == ([20, 21], 0)
    assert take(offers, busy | {20, 21}) == ([], 0)
    assert take(offers, busy - {1} | {21}) == ([10, 22], 0)


def test_an_offer_waits_until_all_of_it_fits_and_the_room_is_kept_for_it():
    offers = Offers(8)
    offers.waiting += [Offer([10, 11, 12], Lane.BULK, None), Offer([13], Lane.BULK, None)]

    assert take(offers, {1, 2, 3, 4}) == ([], 0)
    assert take(offers, {1}) == ([10, 11, 12, 13], 1)


def test_an_offer_that_can_never_fit_is_taken_by_an_idle_worker():
    offers, many = Offers(8), list(range(10, 20))
    offers.waiting.append(Offer(many, Lane.BULK, None))

    assert take(offers, {1}) == ([], 0)
    assert take(offers, set()) == (many, 0)
