"""A random stream for each tree: SplitMix64, whose whole state is one word.

Fitted forests store seeds and replay them, so these bits are part of the stored format.
"""

import numpy as np

from rfbook.kernels.jit import step

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@step
def mix(word: np.uint64) -> np.uint64:
    """Scramble 64 bits, one to one."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@step
def unit_interval(word: np.uint64) -> float:
    """Turn 64 random bits into a uniform number in [0, 1)."""
    return np.int64(word >> np.uint64(11)) * 2.0**-53


@step
def next_uniform(stream: np.ndarray) -> float:
    """Advance `stream`, a uint64 array of length 1, and draw from [0, 1)."""
    stream[0] += GOLDEN_GAMMA
    return unit_interval(mix(stream[0]))


@step
def next_below(stream: np.ndarray, bound: int) -> int:
    """Draw from 0, ..., bound - 1. The bias is below bound / 2**53."""
    return int(next_uniform(stream) * bound)
