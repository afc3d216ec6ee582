"""`mosmac`, the default configurator. docs/mosmac.md explains the method; start at `rounds.py`."""

from moaac.search.mosmac.rounds import MoSmac

__all__ = ["MoSmac"]
