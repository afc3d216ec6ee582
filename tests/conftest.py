import os
import signal

from hypothesis import HealthCheck, settings

# For pytest-xdist's workers: the trials of the SMAC3 package follow the hash seed.
os.environ.setdefault("PYTHONHASHSEED", "0")

# A shell's background job ignores Ctrl-C. Its children would too, and the tests that send it would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
