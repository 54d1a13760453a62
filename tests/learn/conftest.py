import numpy as np
import pytest

WORDS = [f"w{at}" for at in range(300)]


@pytest.fixture(scope="session")
def write():
    """`write(source, words, seed)`: independent words from one of four sources that differ a little."""
    weights = np.random.default_rng(0).lognormal(0, 0.4, (4, len(WORDS))) / np.arange(1, len(WORDS) + 1)
    weights /= weights.sum(axis=1, keepdims=True)
    return lambda source, words, seed=0: " ".join(
        np.random.default_rng([source, seed]).choice(WORDS, words, p=weights[source])
    )
