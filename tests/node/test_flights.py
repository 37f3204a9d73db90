"""The resending rule, on a simulated link and clock."""

import collections
import random

import pytest

from node.transport.flights import WINDOW, Flights


def send_backlog(frames, seconds_a_frame, loss):
    """Returns how many sendings and how many seconds it took."""
    flights, spool, link = Flights(), list(range(frames)), collections.deque()
    chance = random.Random(0)
    sendings, now, free_at = 0, 0.0, 0.0
    while spool and now < 10_000:
        while link and link[0][0] <= now:
            _, sequence, label = link.popleft()
            flights.answered(sequence, label, now)
            spool = [each for each in spool if each != sequence]
        for sequence in flights.to_send(spool[:WINDOW], max(spool, default=None), now):
            sendings += 1
            free_at = max(free_at, now) + seconds_a_frame
            label = flights.sent(sequence, now)
            if chance.random() >= loss:
                link.append((free_at, sequence, label))
        now += 0.25
    assert not spool
    return sendings, now


@pytest.mark.parametrize("seconds_a_frame", [0.01, 3, 20])
def test_a_slow_link_is_not_filled_with_repeats(seconds_a_frame):
    assert send_backlog(200, seconds_a_frame, loss=0)[0] <= 205


def test_lost_frames_are_sent_again_and_no_others():
    sendings, seconds = send_backlog(400, 0.1, loss=0.3)
    assert sendings < 1.1 * 400 / 0.7 and seconds < 100
