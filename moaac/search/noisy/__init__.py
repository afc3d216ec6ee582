"""`gp-mei`, `motpe` and `gp-motpe`. docs/noisy.md explains the methods; start at `methods.py`."""
