"""`moaac.analyse`: every table of the analysis, each worked out when it is first read."""

from functools import cached_property

import pandas as pd

from moaac.analysis import gains, rankings, tradeoff
from moaac.analysis.estimates import estimates
from moaac.analysis.evidence import CampaignEvidence, Evidence, SearchEvidence
from moaac.analysis.failure_causes import failure_causes
from moaac.analysis.importance import importance
from moaac.analysis.posterior import Posterior
from moaac.analysis.progress import front_progress, progress
from moaac.analysis.repeats import Repeats
from moaac.campaign.loading import Source, opened
from moaac.campaign.results import Campaign
from moaac.results.result import Incumbent


class Analysis:
    """The tables of a search. A `rule` picks from a front as in `Result.pick`, on training values.

    A positive gain is good, whatever the objective's direction. `low` and `high` bound a 95% interval.
    """

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence

    @cached_property
    def recommendation(self) -> tuple[str, Incumbent] | None:
        """The target and the configuration to use, or None while there is no front to ship."""
        return tradeoff.recommendation(self.evidence)

    @cached_property
    def fronts(self) -> pd.DataFrame:
        """The configurations to ship, with their training means and the rules that pick them."""
        return tradeoff.fronts(self.evidence)

    @cached_property
    def gains(self) -> pd.DataFrame:
        """Each pick beside the default, on held-out results if there are any."""
        return gains.gains(self.evidence)

    @cached_property
    def per_instance(self) -> pd.DataFrame:
        """`gains` by instance."""
        return gains.per_instance(self.evidence)

    @cached_property
    def gap(self) -> pd.DataFrame:
        """How much of each pick's gain in training is lost on held-out results."""
        return gains.gap(self.evidence)

    @cached_property
    def progress(self) -> pd.DataFrame:
        """The best estimated mean among the configurations tried so far: its quartiles over searches."""
        return progress(self.evidence, self._estimates)

    @cached_property
    def front_progress(self) -> pd.DataFrame:
        """The hypervolume of the estimated front so far: its quartiles over searches."""
        return front_progress(self.evidence, self._estimates)

    @cached_property
    def importance(self) -> pd.DataFrame:
        """The share of an objective's variance that involves each parameter, and the model's `fit` as R²."""
        return importance(self.evidence, self._estimates)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """One row per cause, with its `share` of the target's trials in that phase."""
        return failure_causes(self.evidence)

    @cached_property
    def _estimates(self) -> pd.DataFrame:
        return estimates(self.evidence)


class SearchAnalysis(Analysis):
    evidence: SearchEvidence

    @cached_property
    def posterior(self) -> Posterior:
        """A model of the trials, which says how sure the front is."""
        return Posterior(self.evidence.result)


class CampaignAnalysis(Analysis):
    """Adds the tables that compare targets and configurators."""

    evidence: CampaignEvidence

    @cached_property
    def extremes(self) -> pd.DataFrame:
        """The test mean of the configuration that was each configurator's best in training, by objective."""
        return rankings.extremes(self.evidence)

    @cached_property
    def extreme_tests(self) -> pd.DataFrame:
        """Each multi-objective configurator's extreme against the searches for that objective alone."""
        return rankings.extreme_tests(self.evidence)

    @cached_property
    def hypervolumes(self) -> pd.DataFrame:
        """HV* over the folds, from the campaign's one reference point."""
        return rankings.hypervolumes(self.evidence)

    @cached_property
    def counts(self) -> pd.DataFrame:
        """The configurations that a fold's searches returned: all, unique, and non-dominated in training."""
        return tradeoff.counts(self.evidence.campaign)

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """Mean ranks of the targets under each configurator, and the other way round. 1 is best."""
        return rankings.ranks(self.evidence)

    @cached_property
    def rank_tests(self) -> pd.DataFrame:
        """Every two entrants of a ranking against each other, the better ranked one first."""
        return rankings.rank_tests(self.evidence)

    @cached_property
    def repeats(self) -> Repeats:
        """How much the searches of a fold differ, which says how sure a front is."""
        return Repeats(self.evidence.campaign)


def analyse(source: Source) -> Analysis:
    """The analysis of a search, a campaign, or the folder of either. It runs no trial."""
    found = opened(source)
    if isinstance(found, Campaign):
        return CampaignAnalysis(CampaignEvidence(found))
    return SearchAnalysis(SearchEvidence(found))
