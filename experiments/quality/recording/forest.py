"""Record the table of the scenario `forest`: python -m experiments.quality.recording.forest"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.model_selection import train_test_split

from experiments.quality.scenarios.forest import GRID, INSTANCES, KINDS, TABLE

_MODELS = (RandomForestClassifier, ExtraTreesClassifier)
_LEARNED, _TESTED = 500, 600  # images


def record() -> None:
    images, digits = load_digits(return_X_y=True)
    shape = (INSTANCES, len(KINDS), *map(len, GRID.values()))
    hits, false_alarms = np.zeros((2, *shape), np.uint16)
    nodes, positives = np.zeros(shape[:-1], np.uint16), np.zeros(INSTANCES, np.uint16)
    sizes, thresholds = np.array(GRID["n_estimators"]), np.array(GRID["threshold"])
    for instance in range(INSTANCES):
        labels = digits == instance % 10
        X, unseen, y, truth = train_test_split(
            images, labels, train_size=_LEARNED, test_size=_TESTED, stratify=labels, random_state=instance
        )
        positives[instance], unseen = truth.sum(), unseen.astype(np.float32)
        for point in np.ndindex(shape[1:-2]):
            at = (instance, *point)
            settings = {name: GRID[name][place] for name, place in zip(GRID, point[1:], strict=False)}
            weights = {False: 1, True: settings.pop("positive_weight")}
            seed = np.ravel_multi_index(at, shape[:-2])
            trees = _MODELS[point[0]](sizes[-1], class_weight=weights, random_state=seed, **settings).fit(
                X, y
            )
            # The smaller forests are the first trees of the largest.
            votes = np.cumsum([tree.predict_proba(unseen, check_input=False)[:, 1] for tree in trees], axis=0)
            said = (votes[sizes - 1] / sizes[:, None])[:, None] > thresholds[:, None]
            hits[at], false_alarms[at] = (said & truth).sum(axis=2), (said & ~truth).sum(axis=2)
            nodes[at] = np.cumsum([tree.tree_.node_count for tree in trees])[sizes - 1]
    np.savez_compressed(TABLE, hits=hits, false_alarms=false_alarms, nodes=nodes, positives=positives)


if __name__ == "__main__":
    record()
