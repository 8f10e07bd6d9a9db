from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

import vgcnkit as vk


@pytest.mark.parametrize(
    "policy, n_total, n_frames, expected",
    [
        ("stride", 180, 3, [0, 60, 120]),
        ("stride", 11, 3, [0, 3, 6]),
        ("stride", 2, 5, [0, 0, 0, 1, 1]),
        ("centres", 180, 3, [30, 90, 150]),
    ],
)
def test_policy_examples(policy, n_total, n_frames, expected):
    assert vk.sample_indices(n_total, n_frames, policy).tolist() == expected


@given(
    st.sampled_from(["stride", "centres", "random"]),
    st.integers(1, 5000),
    st.integers(1, 64),
    st.integers(0, 9),
)
def test_indices_are_sorted_in_range_deterministic_and_distinct(policy, n_total, n_frames, seed):
    indices = vk.sample_indices(n_total, n_frames, policy, seed).tolist()
    assert len(indices) == n_frames and indices == sorted(indices)
    assert indices[0] >= 0 and indices[-1] < n_total
    assert len(set(indices)) == min(n_total, n_frames)
    assert indices == vk.sample_indices(n_total, n_frames, policy, seed).tolist()


@pytest.mark.parametrize("indices", [[0, 1], [0, 1, 10], [-1, 0, 1], [0.5, 1, 2]])
def test_invalid_indices_are_rejected(indices):
    with pytest.raises(vk.KitError, match="3 integers from 0 to 9"):
        vk.sample_indices(10, 3, lambda n_total, n_frames: indices)


def sample_from_seed(n_total, n_frames, seed, step=1):
    return [seed + i * step for i in range(n_frames)]


@pytest.mark.parametrize(
    "sampling, expected",
    [
        (sample_from_seed, [4, 5]),
        (partial(sample_from_seed, step=3), [4, 7]),
        (partial(sample_from_seed, seed=1), [1, 2]),
        ("vgcnkit.sampling:centres", [2, 7]),
    ],
)
def test_a_custom_sampler_receives_the_options_that_it_names(sampling, expected):
    assert vk.sample_indices(10, 2, sampling, seed=4).tolist() == expected


@pytest.mark.parametrize(
    "sampling, message", [("cluster", "needs previews"), (3, "not 3"), ("strid", "did you mean")]
)
def test_an_unusable_policy_is_rejected(sampling, message):
    with pytest.raises(vk.KitError, match=message):
        vk.sample_indices(10, 2, sampling)
