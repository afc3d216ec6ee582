"""The spaces of pymoo's four ready algorithms, whose defaults are pymoo's, and how each is built.

The functions are also exported as source text. So they import what they use, and call nothing here
but `variation`.
"""

from typing import Any

from moaac.space import Categorical, Integer, OneOf, Parameter, Real, Space
from moaac.targets.optimiser import population_size


def _variation_parameters(sampling: str, sbx_prob: float, sbx_eta: float) -> list[Parameter]:
    return [
        population_size(),
        Categorical("sampling", ("random", "lhs"), sampling),
        Real("sbx_prob", 0.0, 1.0, sbx_prob),
        Real("sbx_prob_var", 0.1, 1.0, 0.5),
        Real("sbx_eta", 1.0, 100.0, sbx_eta, log=True),
        Real("pm_prob", 0.05, 1.0, 0.9),
        Real("pm_rate", 0.1, 4.0, 1.0, log=True),
        Real("pm_eta", 1.0, 100.0, 20.0, log=True),
    ]


_OFFSPRING = Real("offspring", 0.1, 1.0, 1.0, log=True)

# The crowding measure stays pymoo's default: in 0.6.2, a compiled alternative can crash the interpreter.
NSGA2_SPACE = Space([*_variation_parameters("random", 0.9, 15.0), _OFFSPRING])
SMS_EMOA_SPACE = Space(
    [*_variation_parameters("random", 0.9, 15.0), _OFFSPRING, Categorical("normalize", (True, False))]
)
MOEAD_SPACE = Space(
    [
        *_variation_parameters("random", 1.0, 20.0),
        Integer("n_neighbors", 2, 100, 20, log=True),
        Real("prob_neighbor_mating", 0.0, 1.0, 0.9),
        Categorical("decomposition", ("auto", "tchebicheff", "pbi", "weighted-sum")),
        Real("theta", 0.1, 20.0, 5.0, log=True),
    ],
    {"theta": OneOf("decomposition", ("pbi",))},
)
OMNI_SPACE = Space(
    [
        *_variation_parameters("lhs", 0.8, 20.0),
        Real("delta", 1e-5, 0.1, 1e-3, log=True),
        Categorical("space_niching", ("both", "obj", "var")),
    ]
)


def variation(config: dict, n_var: int) -> dict:
    from pymoo.operators.crossover.sbx import SBX
    from pymoo.operators.mutation.pm import PM
    from pymoo.operators.sampling.lhs import LHS
    from pymoo.operators.sampling.rnd import FloatRandomSampling

    per_variable = min(1.0, config["pm_rate"] * min(0.5, 1 / n_var))
    return {
        "sampling": LHS() if config["sampling"] == "lhs" else FloatRandomSampling(),
        "crossover": SBX(prob=config["sbx_prob"], prob_var=config["sbx_prob_var"], eta=config["sbx_eta"]),
        "mutation": PM(prob=config["pm_prob"], prob_var=per_variable, eta=config["pm_eta"]),
    }


def nsga2(config: dict, problem: Any) -> Any:
    from pymoo.algorithms.moo.nsga2 import NSGA2

    return NSGA2(
        pop_size=config["mu"],
        n_offsprings=max(1, round(config["offspring"] * config["mu"])),
        **variation(config, problem.n_var),
    )


def sms_emoa(config: dict, problem: Any) -> Any:
    from pymoo.algorithms.moo.sms import SMSEMOA

    return SMSEMOA(
        pop_size=config["mu"],
        n_offsprings=max(1, round(config["offspring"] * config["mu"])),
        normalize=config["normalize"],
        **variation(config, problem.n_var),
    )


def moead(config: dict, problem: Any) -> Any:
    from math import comb

    from pymoo.algorithms.moo.moead import MOEAD
    from pymoo.decomposition.pbi import PBI
    from pymoo.decomposition.tchebicheff import Tchebicheff
    from pymoo.decomposition.weighted_sum import WeightedSum
    from pymoo.util.ref_dirs import get_reference_directions

    partitions = 1  # the finest lattice of at most mu directions
    while comb(partitions + problem.n_obj, problem.n_obj - 1) <= config["mu"]:
        partitions += 1
    decompositions = {"auto": None, "tchebicheff": Tchebicheff(), "weighted-sum": WeightedSum()}
    chosen = config["decomposition"]
    return MOEAD(
        get_reference_directions("das-dennis", problem.n_obj, n_partitions=partitions),
        n_neighbors=config["n_neighbors"],
        prob_neighbor_mating=config["prob_neighbor_mating"],
        decomposition=PBI(theta=config["theta"]) if chosen == "pbi" else decompositions[chosen],
        **variation(config, problem.n_var),
    )


def omni(config: dict, problem: Any) -> Any:
    from pymoo.algorithms.moo.omni import OmniOptimizer

    return OmniOptimizer(
        pop_size=config["mu"],
        delta=config["delta"],
        obj_crowding=config["space_niching"] != "var",
        var_crowding=config["space_niching"] != "obj",
        **variation(config, problem.n_var),
    )
