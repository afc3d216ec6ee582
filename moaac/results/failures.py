"""Whose fault a failure is: the configuration's or the instance's."""

from collections import defaultdict

_WITNESSES = 4  # configurations that must fail on an instance, with none succeeding, to call it broken


class Failures:
    """Counts trials that gave no values.

    A failure is held against its configuration unless the instance is broken: nothing has ever
    succeeded on it, and several configurations have tried.
    """

    def __init__(self) -> None:
        self._failed_instances: defaultdict[int, list[int]] = defaultdict(list)
        self._failed_configs: defaultdict[int, set[int]] = defaultdict(set)
        self._solved: set[int] = set()
        self.broken: set[int] = set()

    def add(self, config: int, instance: int, failed: bool) -> None:
        if not failed:
            self._solved.add(instance)
            self.broken.discard(instance)
            return
        self._failed_instances[config].append(instance)
        self._failed_configs[instance].add(config)
        if instance not in self._solved and len(self._failed_configs[instance]) >= _WITNESSES:
            self.broken.add(instance)

    def blamed(self, config: int) -> int:
        """How many failures are held against the configuration."""
        failed = self._failed_instances.get(config)
        return sum(instance not in self.broken for instance in failed) if failed else 0
