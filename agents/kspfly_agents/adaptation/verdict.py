"""Whether an adaptation keeps its new policy."""

import numpy as np

from kspfly_agents.adaptation.folder import AdaptationRecord, Verdict
from kspfly_agents.evaluation.pairs import LEAST_PAIRS, has_won
from kspfly_agents.evaluation.statistics import Estimate, mean_of

_MOST_FORGOTTEN = 0.05  # of the return away from the twin
# Of the lead's interval. An old policy that fails only now and then widens it, so this asks less.
_CONFIDENCE = 0.8
_LEAST_LEAD = 0.005  # of the score; the same policy can lead itself by a little, steadily
_MOST_AIDED = 0.1  # of the trial, for a policy that began untrained


def verdict_of(record: AdaptationRecord) -> Verdict | None:
    """None while it takes another pair of flights to tell."""
    if record.unchanged:
        return Verdict(kept=False, reason=f"it did not beat {record.old_pilot} even on the twin")
    before, after = record.elsewhere or (0.0, 0.0)
    if after < before - _MOST_FORGOTTEN * abs(before):
        return Verdict(kept=False, reason="it has forgotten too much of its envelope")
    if record.lost_by == "new":
        return Verdict(kept=False, reason="it lost control of the aircraft")
    if len(pairs := record.pairs) < LEAST_PAIRS:
        return None
    if record.started_from and not record.lost_by:
        if (won := has_won(lead := _lead(record), len(pairs))) is None:
            return None
        won = won and lead.value > _LEAST_LEAD * max(abs(pair.new.score) for pair in pairs)
        how = "flew" if won else "did not fly"
        return Verdict(kept=won, reason=f"it {how} clearly better than {record.old_pilot}")
    # With no policy to lose that can fly this aircraft, it need only be fit to fly.
    if (aided := np.mean([pair.new.supervised for pair in pairs])) > _MOST_AIDED:
        return Verdict(kept=False, reason=f"it flew only {1 - aided:.0%} of the trial itself")
    if record.lost_by:
        return Verdict(kept=True, reason=f"it flew what {record.old_pilot} lost control of")
    reason = "it learned from nothing, and flew the trial itself"
    if record.old_pilot:
        _, low, high = _lead(record)
        how = "better than" if low > 0 else "worse than" if high < 0 else "about as well as"
        reason += f", {how} {record.old_pilot}"
    return Verdict(kept=True, reason=reason)


def _lead(record: AdaptationRecord) -> Estimate:
    leads = [pair.new.score - pair.old.score for pair in record.pairs if pair.old]
    return mean_of(np.array(leads), confidence=_CONFIDENCE)
