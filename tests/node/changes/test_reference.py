import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from node import changes
from node.changes import Reference
from node.errors import SparsefieldError


def noise(seed, size):
    picture, mean = np.random.default_rng(seed).integers(0, 256, (2, *size, 3), np.uint8)
    return Reference(picture, mean, 1 + seed % 5)


@given(st.integers(0, 99), st.tuples(st.integers(32, 70), st.integers(32, 70)))
def test_the_stored_form_loses_nothing(seed, size):
    reference = noise(seed, size)
    again = Reference.from_bytes(reference.to_bytes())
    assert np.array_equal(again.picture, reference.picture)
    assert np.array_equal(again.mean, reference.mean) and again.depth == reference.depth


@given(st.integers(0, 40) | st.integers(0, 6000), st.integers(1, 255), st.booleans())
def test_damage_to_the_stored_form_never_gives_another_reference(place, flip, cut):
    reference = noise(0, (32, 32))
    data = bytearray(reference.to_bytes())
    data[place] ^= flip
    try:
        again = Reference.from_bytes(bytes(data[:place] if cut else data))
    except SparsefieldError as error:
        assert "a stored reference is damaged" in str(error)
    else:
        assert not cut and np.array_equal(again.picture, reference.picture)


def test_a_later_version_of_the_stored_form_is_named():
    with pytest.raises(SparsefieldError, match="version 2"):
        Reference.from_bytes(b"\2" + noise(0, (32, 32)).to_bytes()[1:])


@given(st.lists(st.integers(0, 150), max_size=150))
def test_the_pool_is_small_and_never_wants_back_what_it_dropped(confirmations):
    kept = set()
    for count, frame in enumerate(confirmations, 1):
        kept, newest = changes.worth_keeping(kept | {frame}), max(confirmations[:count])
        assert kept == changes.worth_keeping(confirmations[:count])
        assert newest in kept and min(kept) > newest - changes.REACH
    assert len(changes.worth_keeping(range(1000 + len(confirmations)))) <= 9


def test_a_late_confirmation_costs_no_newer_reference_but_a_step_back_in_numbering_does():
    pool = changes.Pool()
    for frame in (7, 8, 9):
        pool.add(frame, None)
    pool.confirm(9)
    pool.confirm(8)
    assert (set(pool.sent), set(pool.confirmed)) == ({7}, {8, 9})
    pool.add(9, None)
    assert set(pool.confirmed) == {8}
