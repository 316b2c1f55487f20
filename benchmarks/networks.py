"""`train` and `sweep`, on this machine's cores, a cluster and a GPU."""

import os
import sys
from dataclasses import replace

import numpy as np
from timing import Line, brief, once, seconds


def _raced(feature, names):
    import race
    from peak import multiply_adds, peak

    for name in names:
        case = race.CASES[name]
        ours, peer, theirs, learned = race.race(case)
        at_peak = multiply_adds(case) / peak(case.dtype)
        note = f"{at_peak / ours:.0%} of peak; the goal is {at_peak * case.target / theirs:.0%}"
        yield Line(feature, f"{name}: {case}", ours, peer, theirs, case.target, note if learned else "LOSS TOO HIGH")


def training(folder):
    import race
    from peak import peak

    yield Line("peak", "a billion multiply-adds in float32, on every core", 1e9 / peak("float32"))
    yield from _raced("train", [name for name, case in race.CASES.items() if case.networks == 1])


def avx2(folder):
    """The small cases, with both sides held to AVX2."""
    os.environ.update(NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="+avx2,+fma", XLA_FLAGS="--xla_cpu_max_isa=AVX2")
    for line in _raced("AVX2", ["online", "full", "full64", "tall", "mini32", "mini128", "sweep", "sweep-relu"]):
        yield line._replace(work=line.work.partition(":")[0])


def sweeps(folder):
    import race

    import halfmoon as hm

    yield from _raced("sweep", [name for name, case in race.CASES.items() if case.networks > 1])
    x, t = hm.double_moon(200)
    x, online = x / 20, hm.Recipe(hidden=[20], batch_size=1, epochs=10, dtype="float32")
    few, many = (seconds(lambda n=n: hm.sweep(x, t, online, seeds=n, progress=False)) for n in (1000, 100_000))
    yield Line("sweep", "100,000 small networks", many, note=f"{many / few / 100:.2f} of 1,000's time for each")
    for name, recipe in (
        ("2-64-64-1, Adam", hm.Recipe(hidden=[64, 64], optimizer="adam", batch_size=100, epochs=300)),
        ("lm", hm.Recipe(optimizer="lm", epochs=50)),
    ):
        loop = seconds(lambda recipe=recipe: [hm.train(x, t, recipe, seed=seed) for seed in range(32)])
        yield Line(
            "sweep",
            f"32 of {name}",
            seconds(lambda recipe=recipe: hm.sweep(x, t, recipe, seeds=32)),
            "a loop of train",
            loop,
        )


def cluster(folder):
    """A new cluster, so the workers' imports count."""
    from distributed import Client, LocalCluster

    import halfmoon as hm

    x, t = hm.double_moon(1000)
    recipe, results = hm.Recipe(hidden=[20], output="tanh", batch_size=1, epochs=50, dtype="float32"), []

    def sweep(count, **where):
        results.append(hm.sweep(x / 20, t, recipe, seeds=count, threads=2, progress=False, **where))

    count = int(20 * 1024 / seconds(lambda: sweep(1024)))
    local = once(lambda: sweep(count))
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as workers, Client(workers) as client:
        ours = once(lambda: sweep(count, executor=client.get_executor()))
    same = np.array_equal(results[-1].weights, results[-2].weights)
    yield Line(
        "sweep on Dask",
        f"{count:,} of 2-20-1, two processes",
        ours,
        "two threads",
        local,
        0.8,
        "same bits" if same else "OTHER RESULTS",
    )


def gpu(folder):
    """Needs the gpu extra, and JAX built for CUDA."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import race

    import halfmoon as hm

    for name, networks, goal in (
        ("sweep", 65_536, 5),
        ("sweep", 4096, 1),
        ("sweep", 256, 1),
        ("sweep-mini", 16_384, 1),
        ("sweep-deep", 16_384, 1),
    ):
        case = replace(race.CASES[name], networks=networks, device="cuda")
        x, t = race.make_data(case)
        short = race.recipe_of(case).replace(epochs=2)
        try:
            there, here = (hm.sweep(x, t, short, seeds=256, device=device) for device in ("cuda", "cpu"))
        except hm.InputError as error:
            print(f"gpu: left out, as {error}", file=sys.stderr)
            return
        ours, peer, theirs, learned = race.race(case)
        on_cpu = once(race.halfmoon_trainer(replace(case, device="cpu"), x, t))
        note = f"CPU {brief(on_cpu)}; weights within {np.abs(there.weights - here.weights).max():.0e} after two epochs"
        yield Line("sweep on a GPU", str(case), ours, peer, theirs, goal, note if learned else "LOSS TOO HIGH")
