import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

import halfmoon as hm
from halfmoon.threads import cores, free_cores, side_by_side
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


def test_cores_keeps_to_a_quota(python):
    """joblib reads this variable beside the container's own limit."""
    run = python("-c", "from halfmoon.threads import cores; print(cores())", LOKY_MAX_CPU_COUNT="1")
    assert run.stdout.strip() == b"1"


@pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's affinity")
def test_cores_follows_a_change_of_affinity():
    allowed, before = os.sched_getaffinity(0), cores()
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)
    assert cores() == before


def blas_threads():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


def test_any_thread_can_hold_blas_to_one_thread_after_another_has():
    def held():
        with one_blas_thread([hm.Recipe(optimizer="lm")]):
            return set(blas_threads())

    assert held() == {1}
    before = blas_threads()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(held).result() == {1}
        assert held() == {1}
    assert blas_threads() == before


def test_overlapping_calls_keep_blas_on_one_thread_and_then_free_it():
    hm.train(*hm.xor(), hm.Recipe(optimizer="lm", epochs=1))
    before, (first, second) = blas_threads(), [one_blas_thread([hm.Recipe(optimizer="lm")]) for _ in range(2)]
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert set(blas_threads()) == {1}
    assert blas_threads() == before


def test_work_that_is_already_shared_out_starts_no_more_threads():
    seen = []
    side_by_side(lambda _: seen.append(free_cores()), 2)
    side_by_side(lambda _: seen.append(free_cores()), 1)
    assert [*seen, free_cores()] == [1, 1, cores(), cores()]
