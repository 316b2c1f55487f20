import pytest

from halfmoon.examples import EXAMPLES, in_chinese


@pytest.mark.parametrize("example", EXAMPLES.values())
def test_a_table_follows_its_seed_and_is_wholly_in_either_language(example):
    assert example().equals(example(seed=0))
    assert not example().equals(example(seed=1))
    assert not any(map(str.isalpha, filter(str.isascii, in_chinese(example()).to_csv())))
