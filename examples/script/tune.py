"""Tune a program: pack.py reports its compression ratio, and moaac measures its time."""

import argparse
import difflib
import inspect
import sys
from pathlib import Path

import moaac

result = moaac.configure(
    moaac.Command(
        [sys.executable, "pack.py", "{instance}", "{params}"], cwd=Path(__file__).parent, measure=["time"]
    ),
    space={"level": (1, 9), "window": (9, 15), "strategy": ["default", "filtered", "rle"]},
    objectives={"ratio": "max", "time": "min"},
    instances=[module.__file__ for module in (argparse, difflib, inspect)],  # any files will do
    trials=30,
    timeout=10,
    workers=2,
)
print(result)
