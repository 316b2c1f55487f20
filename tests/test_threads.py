import threading

import pytest
from threadpoolctl import threadpool_info

import halfmoon as hm
from halfmoon.threads import side_by_side
from halfmoon.training.families import one_blas_thread


def test_the_cause_is_raised_and_not_the_interruption_that_it_brings():
    hurried = threading.Event()

    def work(rank):
        if rank == 1:
            raise KeyboardInterrupt
        if rank == 2 and hurried.wait():
            raise MemoryError

    with pytest.raises(MemoryError):
        side_by_side(work, 3, abandon=hurried.set)


def test_overlapping_calls_keep_blas_on_one_thread_and_then_free_it():
    def counts():
        return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]

    hm.train(*hm.xor(), hm.Recipe(optimizer="lm", epochs=1))
    before, (first, second) = counts(), [one_blas_thread([hm.Recipe(optimizer="lm")]) for _ in range(2)]
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert set(counts()) == {1}
    assert counts() == before
