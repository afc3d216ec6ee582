import numpy as np
import pandas as pd
import pytest

import moaac
from experiments import tuned_defaults


def test_gains_are_measured_on_fresh_seeds(tmp_path):
    options = {"options": {"evaluations": 300}, "configurators": "random", "folds": 0, "searches": 1}
    found = moaac.run_campaign("nsga2", instances=["MMF1"], trials=20, out=tmp_path / "run", **options)
    status = tuned_defaults.main([str(found.folder), "--out", str(tmp_path), "--seeds", "2"])
    table = pd.read_csv(tmp_path / "gains.csv")
    assert set(table["set"]) == {"campaign", "peak-a-boo", "10 variables", "30 variables"}
    assert (tmp_path / "tuned.json").exists() == (status == 0) == tuned_defaults.shortfalls(table).empty

    def diversity(config):
        runs = [moaac.targets.solve("nsga2", "MMF1", config, 300, 2**31 + seed) for seed in range(2)]
        return np.mean([moaac.indicators.solow_polasky(run.X) for run in runs])

    gain = table.query("set == 'campaign' and config == 'tuned:sp' and objective == 'sp'")["gain"].item()
    assert gain == pytest.approx(diversity(found.pick("sp").config) - diversity(None), rel=1e-5)
    assert found.trials()["seed"].max() < 2**31


def test_diversity_must_gain_and_hypervolume_must_not_lose():
    rows = [("sp", -0.1, 0.3), ("sp", 0.1, 0.3), ("hv", -0.1, 0.1), ("hv", -0.2, -0.1)]
    table = pd.DataFrame(rows, columns=["objective", "low", "high"]).assign(set="campaign")
    assert tuned_defaults.shortfalls(table.assign(config="tuned:" + table["objective"])).index.tolist() == [
        0,
        3,
    ]
