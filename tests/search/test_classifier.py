"""The classifier predicts from stored trees exactly as LightGBM does."""

import subprocess
import sys

import lightgbm
import numpy as np
import pytest

from onoma_kws.search.classifier import Classifier, Feature
from onoma_kws.search.trees import Trees

FEATURES = [Feature("always", "a", 1), Feature("sometimes", "a"), Feature("flag", "b")]


def _fitted(start=None, **settings):
    draw = np.random.default_rng(0)
    always, sometimes, noise = draw.normal(size=(3, 4000))
    flag = np.where(draw.random(4000) < 0.3, np.nan, 1.0)
    labels = always + np.abs(sometimes) + np.isnan(flag) + noise > 1
    sometimes[::5] = np.nan
    columns = {"always": always, "sometimes": sometimes, "flag": flag}
    return (start or Classifier()).fit(FEATURES, columns, labels, **settings)


@pytest.mark.parametrize("cases", [1, 128, 1000])
@pytest.mark.parametrize(
    "settings",
    [
        {"num_trees": 20, "num_leaves": 100, "min_sum_hessian_in_leaf": 0.1},
        {"num_trees": 3, "min_sum_hessian_in_leaf": 1e9},  # one leaf, and no split
    ],
)
def test_fitted_and_adapted_trees_predict_as_lightgbm_does(monkeypatch, settings, cases):
    """The values lie on the thresholds and just beside them, or are zero, infinite or missing."""
    boosters, train = [], lightgbm.train
    monkeypatch.setattr(
        lightgbm, "train", lambda *given: boosters.append(train(*given)) or boosters[-1]
    )
    classifier = _fitted(_fitted(**settings), num_trees=5, num_leaves=4)
    draw, trees, columns = np.random.default_rng(1), Trees.from_text(classifier.members[0]), {}
    for number, name in enumerate(trees.feature_names):
        bars = trees.threshold[(trees.feature == number) & (np.abs(trees.threshold) > 1e-30)]
        bars = bars[bars < 1e30]
        values = np.concatenate([bars, np.nextafter(bars, np.float32(np.inf)), [0, 1, -np.inf]])
        columns[name] = np.where(draw.random(cases) < 0.2, np.nan, draw.choice(values, cases))
    matrix = np.stack(list(columns.values()), axis=1).astype(np.float32)
    expected = sum(each.predict(matrix, raw_score=True) for each in boosters)
    np.testing.assert_allclose(classifier.log_odds(columns), expected, rtol=0, atol=1e-9)


def test_no_cases_and_missing_columns():
    classifier = _fitted(num_trees=5)
    assert classifier.probabilities({"always": np.zeros(0)}).shape == (0,)
    given = {"always": np.array([-2.0, 2.0])}
    missing = given | dict.fromkeys(["sometimes", "flag"], np.full(2, np.nan))
    odds = np.exp(classifier.log_odds(missing))
    assert classifier.probabilities(given) == pytest.approx(odds / (1 + odds))


@pytest.mark.parametrize("field", ["split_feature=", "left_child=-", "num_leaves="])
def test_trees_that_point_outside_themselves_are_refused(field):
    text = _fitted(num_trees=9, num_leaves=2).members[0]
    with pytest.raises(ValueError, match="damaged"):
        Trees.from_text(text.replace(f"\n{field}", f"\n{field}99", 1))


def test_predicting_does_not_import_lightgbm():
    script = (
        "import sys; from onoma.recovery.calibration import Calibration;"
        "Calibration.shipped().rounds.first.probabilities({'log_prior': [0.0]});"
        "sys.exit('lightgbm' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
