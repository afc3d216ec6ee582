"""Which fold tests on which instances."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from moaac.errors import InputError

_USUAL_FOLDS = 5


def derived_seed(seed: int, *purpose: object) -> int:
    """A seed that depends on nothing but the campaign's and on what it is for."""
    return int.from_bytes(hashlib.blake2b(ascii((seed, *purpose)).encode(), digest_size=4).digest())


def twin_groups(names: Iterable[str], twins: Iterable[Sequence[str]]) -> dict[str, str]:
    """For each name, the alphabetically first of its twins and of theirs."""
    groups = {name: [name] for name in names}
    for members in twins:
        for member in members[1:]:
            smaller, larger = sorted((groups[members[0]], groups[member]), key=len)
            if smaller is not larger:
                larger += smaller
                groups |= dict.fromkeys(smaller, larger)
    distinct = {id(group): group for group in groups.values()}
    firsts = {key: min(group) for key, group in distinct.items()}
    return {name: firsts[id(group)] for name, group in groups.items()}


def assign_folds(
    same_as: Mapping[str, str], families: Mapping[str, str], count: int | None, seed: int
) -> dict[str, int]:
    """Each instance's fold, from 1. Twins stay together, and each family is spread as evenly as they allow.

    With a `count` of 0 there are no folds, and all instances get 0. The order of the instances is of
    no account.
    """
    sizes = Counter(same_as.values())
    if count is None:
        count = max(2, min(_USUAL_FOLDS, len(sizes)))
    if count == 0:
        return dict.fromkeys(same_as, 0)
    if count == 1:
        raise InputError("One fold leaves nothing to train on. Give 2 or more, or 0 for only the last fit.")
    if count > len(sizes):
        raise InputError(
            f"{count} folds need as many instances, twins counted once, and there are {len(sizes)}. "
            "Give fewer folds, or 0 for only the last fit."
        )

    def turn(group: str) -> tuple[int, str, int]:
        return -sizes[group], families.get(group, ""), derived_seed(seed, "folds", group)

    fold_of: dict[str, int] = {}
    total: Counter[int] = Counter()
    of_family: Counter[tuple[int, str]] = Counter()
    for group in sorted(sizes, key=turn):
        family = families.get(group, "")
        fold = fold_of[group] = min(
            range(1, count + 1), key=lambda each: (of_family[each, family], total[each])
        )
        total[fold] += sizes[group]
        of_family[fold, family] += sizes[group]
    return {name: fold_of[group] for name, group in same_as.items()}
