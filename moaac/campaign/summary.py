"""Campaigns and validations as text for the terminal."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from moaac.results.picking import TRADEOFF

if TYPE_CHECKING:
    from moaac.campaign.held_out import Validation
    from moaac.campaign.results import Campaign


def campaign_text(campaign: Campaign) -> str:
    """Per target, the default and each rule's choice: on unseen instances if any fold has tested them."""
    plan, tested = campaign.plan, bool(len(campaign.test))
    rows = []
    for target in campaign.targets:
        for number, rule in enumerate([*[TRADEOFF] * (len(campaign.objectives) > 1), *campaign.objectives]):
            if tested:
                folds = campaign.estimate(rule, target=target)
                means = folds.groupby("selected")[list(campaign.columns.values())].mean().to_numpy().tolist()
            elif default := campaign.default(target):
                means = [
                    list(each.performance.values()) for each in (default, campaign.pick(rule, target=target))
                ]
            else:
                means = []
            if means:
                rows += [([target, "default"], means[0])] * (number == 0)
                rows.append((["", rule if rule == TRADEOFF else f"best {rule}"], means[1]))
    lines = [
        f"{campaign.folder}: {plan['folds']} folds of {len(plan['instances'])} instances, with "
        f"{plan['searches']} search{'es' * (plan['searches'] > 1)} of {plan['trials']} trials "
        f"by {', '.join(campaign.configurators)}."
    ]
    if not campaign.finished:
        spent = campaign.searches["trials"]
        lines.append(
            f"It is not finished: {spent.sum():,} of {len(spent) * plan['trials']:,} search trials have run."
        )
    if rows:
        lines.append(table_text(["target", "configuration"], campaign.objectives, rows))
        lines.append(
            "Values are means on the folds' test instances, of each rule's pick on the training instances."
            if tested
            else "Values are means on the training instances, so they flatter the tuned configurations."
        )
    if failures := campaign.searches["failures"].sum():
        lines.append(f"{failures:,} search trials failed. `moaac report` gives the causes.")
    return "\n".join(lines)


def validation_text(validation: Validation) -> str:
    named = [
        *((str(each.config_id), each) for each in validation.incumbents),
        ("default", validation.default),
    ]
    rows = [([name, str(each.failures)], list(each.performance.values())) for name, each in named]
    lines = [
        table_text(["config", "failures"], validation.objectives, rows),
        f"Values are means over the same {validation.default.trials} instance-seed pairs.",
    ]
    if any(each.failures for _, each in named):
        lines.append(
            "A failed trial counts as the worst value seen. An instance on which four or more "
            "configurations failed and none succeeded is left out."
        )
    if validation.seen:
        lines.append(
            f"The search itself used {len(validation.seen)} of these instances, so they are not unseen."
        )
    return "\n".join(lines)


def table_text(
    headings: Sequence[str], objectives: Mapping[str, str], rows: Iterable[tuple[list[str], list[float]]]
) -> str:
    table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name, direction in objectives.items():
        table.add_column(Text(f"{name} ({direction})"), justify="right", no_wrap=True)
    for labels, values in rows:
        table.add_row(*map(Text, labels), *(f"{value:.6g}" for value in values))
    text = io.StringIO()
    Console(file=text, width=400, force_jupyter=False, force_terminal=False).print(table)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
