import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PRIMES
from ucurve.compiler.chains import binary_chain, length, short_chain


def reached(chain):
    made = [1]
    for link in chain:
        assert link.base in made
        assert link.addend in (0, *made)
        made.append(link.base * 2**link.doublings + link.addend)
    return made[-1]


RUNS = st.lists(st.tuples(st.integers(1, 90), st.integers(0, 40)), min_size=1, max_size=4).map(
    lambda runs: int("".join("1" * ones + "0" * zeros for ones, zeros in runs), 2)
)


@given(st.integers(1, 2000) | st.integers(1, 2**300) | RUNS)
def test_chains_reach_their_goal_and_never_lose_to_the_binary_method(goal):
    assert reached(short_chain(goal)) == reached(binary_chain(goal)) == goal
    assert length(short_chain(goal)) <= goal.bit_length() + goal.bit_count() - 2


def test_small_chains_are_shortest():
    first_to_need = [1, 2, 3, 5, 7, 11, 19, 29, 47, 71, 127, 191]  # OEIS A003064
    lengths = [length(short_chain(goal)) for goal in range(1, 192)]
    assert [lengths.index(steps) + 1 for steps in range(12)] == first_to_need


@pytest.mark.parametrize(
    ("size", "products"),
    [
        (PRIMES["p256"], 267),
        (PRIMES["p224"], 234),
        (PRIMES["p192"], 203),
        (2**127 - 1, 136),
        (2**163, 171),
    ],
)
def test_inversions_match_the_known_chains(size, products):
    assert length(short_chain(size - 2)) <= products
