"""The jobs behind tests/data/stores. Those folders stand for users' own, so they are never written again."""

import moaac

SPACE = {
    "x": (0.0, 1.0),
    "kind": ["plain", "scaled"],
    "factor": {"integer": [1, 9], "when": "kind == scaled"},
    "forbidden": ["factor > 7 and x > 0.5"],
}
OBJECTIVES = {"error": "min", "speed": "max"}


def target(config, instance, seed):
    if config["x"] > 0.9:
        return {"error": float("nan"), "speed": 0}
    return {
        "error": instance * config["x"] ** 2 / config.get("factor", 1) + seed % 7 / 100,
        "speed": config["x"],
    }


def search(out, trials):
    return moaac.configure(target, SPACE, OBJECTIVES, [1, 2, 3], trials=trials, out=out)


def campaign(out, searches):
    job = {"space": SPACE, "objectives": OBJECTIVES, "instances": [1, 2, 3, 4], "folds": 2, "trials": 12}
    return moaac.run_campaign(target, **job, searches=searches, validation_seeds=1, out=out)
