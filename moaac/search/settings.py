"""The constants of `mosmac`."""

from dataclasses import dataclass


@dataclass
class Settings:
    lengthscale: float = 0.6
    lengthscale_width: float = 1.0
    importance: float = 0.5
    knee_quantile: float = 0.25
    knees: tuple = (float("inf"), 2.0, 0.5)
    scale_prior: float = 1.5
    pool_rate: float = 8.0
    initial_share: float = 0.1
    initial_most: int = 30
    round_rate: float = 14.0
    race_share: float = 0.2
    core: int = 2
    rotation: float = 1.5
    final_share: float = 0.22
    margin: float = 0.3
    final_margin: float = 0.15
    exploration: float = 1.0
    believer: float = 0.5
    generations: int = 3
    offspring: int = 16
    refit_rate: float = 1.35
    steps: int = 12
    capacity: int = 300
    pair_effects: bool = True
    front_size: int = 20
    race_optimism: float = 0.0


SETTINGS = Settings()
