"""Tune a Python function: simulated annealing, for a short tour and little work."""

import math
import random

import moaac


def anneal(config, cities, seed):
    """One run on a travelling salesperson problem with this many random cities."""
    layout, rng = random.Random(cities), random.Random(seed)
    tour = [(layout.random(), layout.random()) for _ in range(cities)]
    temperature = config["temperature"]
    for _ in range(config["sweeps"]):
        for _ in range(cities):
            i, j = sorted(rng.sample(range(cities), 2))
            a, b, c, d = tour[i], tour[i + 1], tour[j], tour[(j + 1) % cities]
            change = math.dist(a, c) + math.dist(b, d) - math.dist(a, b) - math.dist(c, d)
            if change < temperature * rng.expovariate(1):
                tour[i + 1 : j + 1] = tour[j:i:-1]
        temperature *= config["cooling"]
    length = sum(map(math.dist, tour, tour[1:] + tour[:1], strict=True))
    return {"length": length / math.sqrt(cities), "moves": config["sweeps"] * cities}


result = moaac.configure(
    anneal,
    space={"temperature": (0.001, 1.0), "cooling": (0.5, 0.999), "sweeps": (5, 200)},
    objectives={"length": "min", "moves": "min"},
    instances=[15, 20, 25, 30],
    trials=100,
)
print(result)
print("A balanced choice:", result.pick("tradeoff").config)
