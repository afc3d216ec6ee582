"""Objectives that are measured apart and differ in cost. docs/decoupled.md explains; start at `api.py`."""
