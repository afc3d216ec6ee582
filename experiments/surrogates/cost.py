"""What the surrogates cost in CPU time, as Markdown.

python experiments/surrogates/cost.py
"""

from threadpoolctl import threadpool_limits

from moaac.targets import solve

PROBLEMS = ("ZDT1", "ZDT1-n30", "DTLZ2-n12-m3")
FILTERS = {
    "No surrogate": {},
    "ASM, 2 pre-children": {"surrogate": "asm"},
    "ASM, 10": {"surrogate": "asm", "prechildren": 10},
    "RASM, 2": {"surrogate": "rasm"},
    "RASM, 10": {"surrogate": "rasm", "prechildren": 10},
    "RASM, 10, `rasm_iterations` 1,000": {"surrogate": "rasm", "prechildren": 10, "rasm_iterations": 1000},
}


def microseconds(name, problem, config, evaluations=5000):
    solve(name, problem, config, 300)  # compiles or loads the kernels
    return solve(name, problem, config, evaluations).cpu_seconds / evaluations * 1e6


if __name__ == "__main__":
    with threadpool_limits(1):
        plain = {
            name: min(microseconds(name, "ZDT1", {}, 20_000) for _ in range(15))
            for name in ("nsga2", "mo-cma-es")
        }
        print(
            f"At 2 variables, mo-cma-es takes {plain['mo-cma-es'] / plain['nsga2']:.1f} times nsga2's time."
        )
        print("\n| µs per evaluation of `s-nsga2` | " + " | ".join(PROBLEMS) + " |")
        print("|---" * (1 + len(PROBLEMS)) + "|")
        for label, config in FILTERS.items():
            cells = [f"{microseconds('s-nsga2', problem, config):,.1f}" for problem in PROBLEMS]
            print(f"| {label} | " + " | ".join(cells) + " |", flush=True)
