"""The classifier predicts from stored trees exactly as LightGBM does, and from networks."""

import json
import subprocess
import sys

import lightgbm
import numpy as np
import pytest

from onoma.recovery.calibration import Calibration
from onoma_kws.search.classifier import Boosting, Classifier, Feature
from onoma_kws.search.network import Network
from onoma_kws.search.trees import Trees

FEATURES = [Feature("always", "a", 1), Feature("sometimes", "a"), Feature("flag", "b")]


def _fitted(boosting: Boosting, start: Classifier | None = None) -> Classifier:
    draw = np.random.default_rng(0)
    always, sometimes, noise = draw.normal(size=(3, 4000))
    flag = np.where(draw.random(4000) < 0.3, np.nan, 1.0)
    labels = always + np.abs(sometimes) + np.isnan(flag) + noise > 1
    sometimes[::5] = np.nan
    columns = {"always": always, "sometimes": sometimes, "flag": flag}
    return Classifier.fit(FEATURES, columns, labels, boosting=boosting, start=start)


def _assert_as_lightgbm(classifier: Classifier, cases: int) -> None:
    """The values lie on the thresholds and just beside them, or are zero, infinite or missing."""
    draw, trees = np.random.default_rng(1), Trees.from_text(classifier.members[0][1])
    columns = {}
    for number, name in enumerate(classifier.feature_names):
        bars = trees.threshold[(trees.feature == number) & (np.abs(trees.threshold) > 1e-30)]
        bars = bars[bars < 1e30]
        values = np.concatenate([bars, np.nextafter(bars, np.float32(np.inf)), [0, 1, -np.inf]])
        columns[name] = np.where(draw.random(cases) < 0.2, np.nan, draw.choice(values, cases))
    matrix = np.stack(list(columns.values()), axis=1).astype(np.float32)
    boosters = [lightgbm.Booster(model_str=text) for _, text in classifier.members]
    expected = sum(each.predict(matrix, raw_score=True) for each in boosters)
    np.testing.assert_allclose(classifier.log_odds(columns), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("cases", [1, 128, 1000])
def test_the_shipped_trees_predict_as_lightgbm_does(cases):
    _assert_as_lightgbm(Calibration.shipped().rounds.first, cases)


@pytest.mark.parametrize(
    "boosting",
    [
        Boosting(trees=20, leaves=100, feature_share=1, least_leaf_weight=0.1),
        Boosting(trees=3, least_leaf_weight=1e9),  # one leaf, and no split
    ],
)
def test_fitted_and_adapted_trees_predict_as_lightgbm_does(boosting):
    classifier = _fitted(boosting)
    _assert_as_lightgbm(classifier, 500)
    _assert_as_lightgbm(_fitted(Boosting(trees=5, leaves=4), classifier), 500)


def test_no_cases_and_missing_columns():
    classifier = _fitted(Boosting(trees=5))
    assert classifier.probabilities({}).shape == (0,)
    given = {"always": np.array([-2.0, 2.0])}
    missing = given | dict.fromkeys(["sometimes", "flag"], np.full(2, np.nan))
    odds = np.exp(classifier.log_odds(missing))
    assert classifier.probabilities(given) == pytest.approx(odds / (1 + odds))


@pytest.mark.parametrize("field", ["split_feature=", "left_child=-", "num_leaves="])
def test_trees_that_point_outside_themselves_are_refused(field):
    text = _fitted(Boosting(trees=9, leaves=2)).members[0][1]
    with pytest.raises(ValueError, match="damaged"):
        Trees.from_text(text.replace(f"\n{field}", f"\n{field}99", 1))


def test_predicting_does_not_import_lightgbm():
    script = (
        "import sys; from onoma.recovery.calibration import Calibration;"
        "Calibration.shipped().rounds.first.probabilities({'prior': [0.0]});"
        "sys.exit('lightgbm' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


NETWORK = {
    "features": ["always", "sometimes"],
    "statistics": [[-4, -4], [4, 4], [1, 0], [2, 1]],
    "layers": [[[1, 0], [0, -1], [0, 0], [3, 0], [0, 0.5]], [[2], [-1], [0.25]]],
}


def test_a_network_worked_by_hand():
    # The first case's inputs are (1, -2, 0, 0). The second is clipped, and lacks a value.
    values = np.array([[3, 100], [-2, np.nan]], np.float32)
    assert Network.from_json(NETWORK).totals(values).tolist() == [2 - 2.5 + 0.25, 9 - 0.5 + 0.25]


@pytest.mark.parametrize(
    "damage",
    [{"features": ["always"]}, {"layers": NETWORK["layers"][1:]}, {"statistics": [[0, 0]] * 4}],
)
def test_a_network_whose_parts_do_not_fit_is_refused(damage):
    with pytest.raises(ValueError, match=r"damaged|shape|mismatch"), np.errstate(invalid="ignore"):
        Network.from_json(NETWORK | damage)


def test_networks_learn_are_repeatable_and_survive_storage():
    boosting = Boosting(trees=5, networks=1, network_steps=300)
    classifier, trees_alone = _fitted(boosting), _fitted(Boosting(trees=5))
    columns = {"always": np.array([-3.0, 3.0]), "sometimes": np.zeros(2), "flag": np.ones(2)}
    (low, high), (plain_low, plain_high) = (
        each.log_odds(columns) for each in (classifier, trees_alone)
    )
    assert low < plain_low < 0 < plain_high < high
    stored = Classifier.from_json(json.loads(json.dumps(classifier.to_json())))
    for other in (stored, _fitted(boosting)):
        assert other.log_odds(columns).tolist() == [low, high]
