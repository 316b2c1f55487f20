import numpy as np
import pandas as pd
import pytest

from halfmoon.cli import main
from halfmoon.evaluation.pairing import against_first, holm


@pytest.fixture
def sweep(tmp_path):
    x = np.random.default_rng(0).uniform(-1, 1, (150, 2))
    pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": np.sin(3 * x[:, 0]) + x[:, 1]}).to_csv(
        tmp_path / "t.csv", index=False
    )

    def run(*flags):
        assert main(["sweep", str(tmp_path / "t.csv"), "--out", str(tmp_path), "--epochs", "10", *flags]) == 0
        return pd.read_csv(tmp_path / "sweep.csv"), pd.read_csv(tmp_path / "ranking.csv")

    return run


def test_evolved_starts_are_paired_by_seed_and_their_work_is_counted(sweep, tmp_path):
    every, ranking = sweep("--vary", "init=glorot,ga,pso", "--population", "8", "--generations", "5", "--seeds", "6")
    ranking, by_seed = ranking.set_index("init"), every.pivot(index="seed", columns="init", values="rmse")
    assert ranking["work"].to_dict() == {"glorot": 30, "ga": 70, "pso": 70}
    assert ranking["wins"]["ga"] == (by_seed["ga"] < by_seed["glorot"]).sum()
    fitness = pd.read_csv(tmp_path / "fitness.csv")
    assert fitness.groupby("setting")["median"].is_monotonic_decreasing.to_dict() == {"init=ga": True, "init=pso": True}
    assert "init=pso" in (tmp_path / "fitness.svg").read_text(encoding="utf-8")

    _, ranking = sweep("--vary", "activation=tanh,bent: maximum(n, 0.2 * n); where(n > 0, 1, 0.2)", "--seeds", "2")
    assert set(ranking["activation"]) == {"tanh", "bent"}
    assert not list(tmp_path.glob("fitness.*"))


def test_pairs_against_exact_chances():
    """Winning all of 8 pairs has the two-sided chance 2 / 2^8, and three comparisons treble the smallest."""
    first = np.arange(1.0, 9)
    lost = np.array([np.inf] * 4 + [np.nan] * 4)
    paired = against_first(np.array([first, 0.9 * first, first, lost]))
    assert paired["wins"].tolist() == [8, 0, 0]
    assert paired["p"].tolist() == pytest.approx([3 * 2 / 2**8, 1, 2 * 2 / 2**4])
    assert holm(np.array([0.04, 0.01, 0.03])).tolist() == pytest.approx([0.06, 0.03, 0.06])


def test_losses_are_ranked_by_one_common_score(sweep, tmp_path):
    """Untrained, with every weight 0, each network gives three classes a third each, whatever its loss."""
    table = pd.read_csv(tmp_path / "t.csv")
    table.assign(y=pd.qcut(table["y"], 3, labels=["low", "middle", "high"])).to_csv(tmp_path / "t.csv", index=False)
    losses = ["squared", "binary_cross_entropy", "softmax_cross_entropy"]
    every, _ = sweep("--vary", f"loss={','.join(losses)}", "--init", "0", "--learning-rate", "1e-20", "--seeds", "2")
    assert every["loss"].unique().tolist() == losses
    assert every["log_loss"].tolist() == pytest.approx([np.log(3)] * 6, rel=1e-5)
