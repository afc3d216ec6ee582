import os

from hypothesis import HealthCheck, settings

# For pytest-xdist's workers: the trials of the SMAC3 package follow the hash seed.
os.environ.setdefault("PYTHONHASHSEED", "0")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
