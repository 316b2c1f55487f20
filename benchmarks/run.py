"""Time every feature through every interface, beside its fastest peer, and list the worst gaps.

    python benchmarks/run.py [PART ...]

Needs pip install ".[bench]", and Debian's libfann-dev and chromium. Unset OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE, and
run nothing else meanwhile. Each part has a process of its own, so that no peer's threads outlive it.
"""

import multiprocessing
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

PARTS = {
    "training": "networks",
    "avx2": "networks",
    "sweeps": "networks",
    "cluster": "networks",
    "gpu": "networks",
    "prediction": "models",
    "estimators": "models",
    "fit": "models",
    "files": "commands",
    "commands": "commands",
    "lab": "commands",
    "playground": "browser",
    "app": "browser",
}


def run_part(name):
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        lines = getattr(import_module(PARTS[name]), name)(Path(folder))
        return [line for line in lines if not print(line, flush=True)]


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        raise SystemExit(f"{__doc__}\nThe parts are {', '.join(PARTS)}; not {', '.join(unknown)}")
    print("| Feature | Work | Ours | Peer or limit | Ratio | Goal | Note |\n" + "|---" * 7 + "|", flush=True)
    lines = []
    for name in sys.argv[1:] or PARTS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            lines += process.submit(run_part, name).result()
    print("\nThe worst, as a share of their goals:")
    for line in sorted(lines, key=lambda line: line.share_of_goal)[:5]:
        print(f"{line.share_of_goal:.2f}  {line.feature}: {line.work}")
