"""The report below the answer, from top to bottom."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from moaac.analysis.evidence import CampaignEvidence, Evidence, Pick, SearchEvidence
from moaac.analysis.progress import FEWEST_TRIALS
from moaac.analysis.tables import Analysis, CampaignAnalysis
from moaac.campaign.records import LAST_FIT
from moaac.report import figures
from moaac.report.answer import rows_of
from moaac.report.content import Section, Table
from moaac.report.examples import example_figures
from moaac.report.front_figures import front_figures
from moaac.report.uncertainty import uncertainty_section
from moaac.report.wording import changes, counted, text

_TESTS = "p is from Wilcoxon's signed-rank test, and p_holm is corrected by Holm's method"


def sections(analysis: Analysis, examples: str) -> list[Section]:
    """Those that have something to show."""
    evidence, kept = analysis.evidence, []
    names = {"target": evidence.targets, "configurator": evidence.configurators}
    needless = [column for column, each in names.items() if len(each) == 1]
    for section in _sections(analysis, examples):
        drawn = [each for each in section.figures if each.panels]
        tables = [_without(each, needless) for each in section.tables if len(each.frame)]
        if drawn or tables:
            kept.append(replace(section, figures=drawn, tables=tables))
    return kept


def size_of(evidence: Evidence) -> str:
    parts = [counted(len(evidence.trials), "trial")]
    if isinstance(evidence, CampaignEvidence):
        plan = evidence.campaign.plan
        parts = [counted(len(evidence.targets), "target"), counted(plan["folds"], "fold"), *parts]
        parts.insert(1, counted(len(plan["instances"]), "instance"))
    elif isinstance(evidence, SearchEvidence) and (count := len(evidence.result.scenario["instances"])) > 1:
        parts.insert(0, counted(count, "instance"))
    return " · ".join([", ".join(evidence.configurators), *parts])


def _without(table: Table, columns: list[str]) -> Table:
    """Less those of the columns that say the same in every row."""
    constant = [each for each in columns if each in table.frame and table.frame[each].nunique() == 1]
    return replace(table, frame=table.frame.drop(columns=constant))


def _sections(analysis: Analysis, examples: str) -> Iterator[Section]:
    evidence = analysis.evidence
    if analysis.recommendation:
        shown = {"recommended": [analysis.recommendation[0]], "all": evidence.targets, "none": []}
        yield Section(
            "Before and after",
            "One run each of the default and the tuned configuration, with the same seed. The instance is "
            "the one on which tuning gained most, so this shows what tuning does, not how much is usual.",
            example_figures(analysis, shown[examples]),
        )
        yield _tradeoff(analysis)
    yield uncertainty_section(evidence)
    yield _gains(analysis)
    if isinstance(analysis, CampaignAnalysis):
        yield from _comparisons(analysis)
    yield _per_instance(analysis)
    volumes = analysis.front_progress
    yield Section(
        "Progress",
        "Configurations ran on different instances, so their means are estimated, in hindsight, with each "
        f"instance's level and spread taken out. Those with fewer than {FEWEST_TRIALS} trials are left out, "
        "unless all have so few. A curve that still improves at its end asks for more trials.",
        [
            figures.front_progress_figure(evidence, volumes),
            figures.progress_figure(evidence, analysis.progress),
        ],
        [
            Table("front-progress", "Hypervolume", "", volumes, folded=True),
            Table("progress", "Progress", "", analysis.progress, folded=True),
        ],
    )
    yield Section(
        "Parameter importance",
        "A random forest learns how the configurations rank. A parameter's importance is the share of the "
        "forest's variance, over the whole space, that involves it. Interactions count for each parameter in "
        "them, so the shares can add up to more than 1.",
        [figures.importance_figure(evidence, analysis.importance)],
        [Table("importance", "All parameters", "", analysis.importance, folded=True)],
    )
    yield Section(
        "Failures",
        "Trials that failed or timed out, by cause. The share is of the target's trials in that phase.",
        tables=[Table("failures", "Causes", "", analysis.failures)],
    )
    if isinstance(evidence, SearchEvidence):
        yield _costs(evidence.result.calls)
    yield Section("Setup", "", tables=[Table("setup", "What was run", "", _setup(evidence), folded=True)])


def _tradeoff(analysis: Analysis) -> Section:
    evidence, fronts = analysis.evidence, analysis.fronts
    changed = [changes(row["config"], evidence.space(row["target"])) for row in fronts.to_dict("records")]
    table = fronts.drop(columns=["config", "is_default"])
    table.insert(len(table.columns), "changes from the default", changed, allow_duplicates=True)
    if len(evidence.targets) == 1:
        table = table.drop(columns="on_joint_front")
    tables = [Table("front", "Configurations", "Training means.", table, folded=len(table) > 12)]
    if len(evidence.objectives) == 1:
        return Section("The best configuration", "", front_figures(analysis), tables)
    if isinstance(analysis, CampaignAnalysis):
        counts = analysis.counts
        caption = "What the searches on all instances returned: in all, without repeats, and non-dominated."
        last = counts[counts["fold"] == LAST_FIT].drop(columns="fold")
        tables.append(Table("counts", "Counts of configurations", caption, last))
    words = (
        "The best compromise is the configuration closest to the ideal point, with each objective scaled to "
        "its range on the front. If one objective matters most, export with --pick and its name."
    )
    return Section("The trade-off", words, front_figures(analysis), tables)


def _gains(analysis: Analysis) -> Section:
    evidence = analysis.evidence
    gains, gap = (table[table["configurator"] == evidence.pooled] for table in (analysis.gains, analysis.gap))
    words = "Each rule picks on training values. A positive gain is good, whatever the objective's direction."
    if evidence.basis == "training":
        table = analysis.gains.drop(columns=["low", "high", "p", "p_holm", "verdict"])
        words += " These are training values too, so they get no interval or test."
        return Section(
            "Gains", words, tables=[Table("gains", "Gains over the default", "", table, len(table) > 12)]
        )
    shipped = gains[gains["rule"] == evidence.rules[0]].drop(columns=["configurator", "rule", "p"])
    return Section(
        "Gains",
        f"{words} The picks were then measured on runs that had no part in choosing them.",
        [figures.gain_figure(gains, evidence), figures.gap_figure(gap)],
        [
            Table("shipped", "The pick to ship, by its test values", "", shipped),
            Table(
                "gains", "Gains over the default", f"{_TESTS} over a pick's objectives.", analysis.gains, True
            ),
            Table(
                "gap",
                "Train-test gap",
                "The gap is the training gain less the test gain.",
                analysis.gap,
                True,
            ),
        ],
    )


def _comparisons(analysis: CampaignAnalysis) -> Iterator[Section]:
    evidence = analysis.evidence
    tests = f"A positive gain favours the multi-objective configurator. {_TESTS} over this table."
    yield Section(
        "Extremes",
        "For each objective, every configurator's best configuration in training is measured on the test "
        f"instances. {_tally(analysis.extreme_tests)}",
        [figures.extremes_figure(evidence, analysis.extremes)],
        [
            Table("extreme-tests", "Against the single-objective searches", tests, analysis.extreme_tests),
            Table("extremes", "Test means", "", analysis.extremes, folded=True),
        ],
    )
    if len(evidence.objectives) > 1:
        yield Section(
            "HV*",
            "How configurable is each target? HV* is the hypervolume of the test means of a fold's selected "
            f"front. All share one reference point: {text(evidence.campaign.reference or {})}. "
            "Folds differ in difficulty, which widens these intervals; the ranks compare within folds.",
            [figures.hypervolume_figure(evidence, analysis.hypervolumes)],
            [Table("hypervolumes", "HV*", "", analysis.hypervolumes, folded=True)],
        )
    yield Section(
        "Ranks",
        f"Extreme configurations are ranked on each test {evidence.unit}, and fronts in each fold. Folds "
        "share training instances, so intervals and tests are somewhat optimistic.",
        [figures.rank_figure(evidence, analysis.ranks, among) for among in ("targets", "configurators")],
        [
            Table("ranks", "Mean ranks", "", analysis.ranks, folded=True),
            Table("rank-tests", "Paired tests", f"{_TESTS} within each ranking.", analysis.rank_tests, True),
        ],
    )


def _tally(tests: pd.DataFrame) -> str:
    better, worse = ((tests["verdict"] == each).sum() for each in ("better", "worse"))
    words = "Does tuning for all objectives at once cost anything in one of them? "
    words += f"In {counted(len(tests), 'comparison')} with a single-objective search, the multi-objective one"
    return f"{words} is clearly better in {better} and clearly worse in {worse}." if len(tests) else ""


def _per_instance(analysis: Analysis) -> Section:
    evidence, table = analysis.evidence, analysis.per_instance
    if table["instance"].nunique() < 2:
        return Section("Instances", "")
    target = analysis.recommendation[0] if analysis.recommendation else table["target"].iloc[0]
    rows = rows_of(table, Pick(target, evidence.pooled, evidence.rules[0]))
    return Section(
        "Instances",
        f"Where the recommendation helps, and where it hurts, by the {evidence.basis} results.",
        [figures.instance_figure(rows, target)],
        [Table("per-instance", "Every pick on every instance", "", table, folded=True)],
    )


def _costs(calls: pd.DataFrame) -> Section:
    table = (
        calls.assign(failed=calls["value"].isna())
        .groupby("objective", sort=False, as_index=False)
        .agg(
            calls=("cost", "size"), failed=("failed", "sum"), cost=("cost", "sum"), seconds=("seconds", "sum")
        )
    )
    words = (
        "Each objective was measured by a function of its own. The models used every call; the other "
        "sections count a trial once it is measured in every objective, or has failed."
    )
    return Section("Costs", words, tables=[Table("costs", "Calls of each function", "", table)])


def _setup(evidence: Evidence) -> pd.DataFrame:
    facts: dict[str, object] = {
        "objectives": dict(evidence.objectives),
        "configurators": evidence.configurators,
    }
    if isinstance(evidence, SearchEvidence):
        result = evidence.result
        facts |= {name: result.scenario[name] for name in ("target", "seed", "timeout")}
        facts |= {"budget": result.budget, "stopped": result.stopped, "versions": result.versions}
    elif isinstance(evidence, CampaignEvidence):
        plan = evidence.campaign.plan
        facts |= {f"target {name}": each["target"] for name, each in plan["targets"].items()}
        facts |= {name: plan[name] for name in ("folds", "searches", "trials", "seed")}
        facts |= {name: plan[name] for name in ("selection_seeds", "validation_seeds")}
        facts["reference"] = evidence.campaign.reference
    facts["seconds in trials"] = float(evidence.trials["seconds"].sum())
    return pd.DataFrame([each for each in facts.items() if each[1] is not None], columns=["setting", "value"])
