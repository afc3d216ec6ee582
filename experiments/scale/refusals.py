"""Checks that inputs past the limits are refused, under a cap on memory and CPU time.

python -m experiments.scale.refusals
"""

import resource
import subprocess
import sys
import tempfile
import time

MEGABYTES, SECONDS = 1500, 10
_PREAMBLE = """
import itertools, sys
from pathlib import Path
import moaac, numpy as np

def saved(name, text):
    Path(name).write_text(text)
    return name

def sparse(name, size):
    with open(name, "wb") as file:
        file.truncate(size)
    return name

def target(config, instance, seed):
    return {"f": 0.0}

job = {"space": {"x": (0.0, 1.0)}, "objectives": {"f": "min"}, "trials": 5}
search = lambda **changed: moaac.configure(target, **job | changed)
campaign = lambda **changed: moaac.run_campaign(target, out="out", instances=[1, 2, 3], **job | changed)
aliases = "a0: &a0 [1]\\n" + "".join(f"a{at + 1}: &a{at + 1} [{f'*a{at},' * 9}]\\n" for at in range(20))
try:
    %s
except moaac.InputError as error:
    print(error)
else:
    sys.exit("It was accepted.")
"""
CASES = {
    "trials": "search(trials=10**12)",
    "objectives": "search(objectives={f'f{at}': 'min' for at in range(100_000)})",
    "instances": "search(instances=range(10**10))",
    "endless instances": "search(instances=itertools.count())",
    "instance list": "search(instances=saved('a.txt', ''.join(f'i{at}\\n' for at in range(3_000_000))))",
    "features": "search(instances=[1, 2], features=np.zeros((2, 1_000_000)))",
    "parameters": "search(space={f'x{at}': (0.0, 1.0) for at in range(500_000)})",
    "PCS file": "search(space=saved('a.pcs', ''.join(f'x{at} [0,1][0]\\n' for at in range(900_000))))",
    "choices": "search(space={'x': list(range(3_000_000))})",
    "large space file": "search(space=sparse('a.pcs', 10**10))",
    "large table": "search(instances=[1], features=sparse('a.csv', 10**10))",
    "nested JSON": "search(space=saved('a.json', '[' * 1_000_000))",
    "nested TOML": "search(space=saved('a.toml', 'x = ' + '[' * 1_000_000))",
    "YAML aliases": "search(space=saved('a.yaml', aliases))",
    "nested condition": "search(space=saved('a.txt', 'x \"\" r (0,1)\\ny \"\" r (0,1) | ' + '(' * 100_000))",
    "incumbents": "search(max_incumbents=10**9)",
    "workers": "search(workers=10**6)",
    "searches": "campaign(searches=10**9)",
    "folds": "campaign(folds=10**9)",
    "seeds": "campaign(validation_seeds=10**9)",
    "variables": "moaac.instances.get('ZDT1-n1000000000')",
    "evaluations": "moaac.targets.solve('nsga2', 'ZDT1', evaluations=10**15)",
    "population": "moaac.targets.solve('nsga2', 'ZDT1', {'mu': 10**9})",
    "objectives of SMS-EMOA": "moaac.targets.solve('sms-emoa', 'DTLZ2-m30')",
}


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEGABYTES << 20, MEGABYTES << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def main() -> int:
    failures = 0
    for name, code in CASES.items():
        if sys.argv[1:] and name not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            command, started = [sys.executable, "-c", _PREAMBLE % code], time.perf_counter()
            ended = subprocess.run(command, cwd=folder, preexec_fn=cap, capture_output=True, text=True)
        failures += ended.returncode != 0
        said = f"NOT REFUSED ({ended.returncode}) {ended.stderr[-100:]}" if ended.returncode else ended.stdout
        print(f"{name}, {time.perf_counter() - started:.1f} s: {said.strip()[:150]}", flush=True)
    return failures


if __name__ == "__main__":
    sys.exit(main())
