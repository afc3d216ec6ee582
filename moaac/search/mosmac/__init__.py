"""`mosmac`, the default configurator. docs/mosmac.md explains the method; `rounds.py` is the place to start."""

from moaac.search.mosmac.rounds import MoSmac

__all__ = ["MoSmac"]
