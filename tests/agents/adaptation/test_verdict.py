import shutil

import pytest

from kspfly_agents.adaptation.folder import AdaptationFolder, AdaptationRecord
from kspfly_agents.adaptation.verdict import verdict_of
from support import FIXTURES


def record(leads, start="tracking", aided=0.0, elsewhere=None):
    old = {"reward": 0.5, "supervised": 0}
    pairs = [
        {"seed": 0, "old": old, "new": {"reward": 0.5 + lead, "supervised": aided}}
        for lead in leads
    ]
    about = {"task": "tracking", "backend": "ksp", "minutes": 5, "old_pilot": "tracking"}
    return AdaptationRecord(**about, started_from=start, pairs=pairs, elsewhere=elsewhere)


@pytest.mark.parametrize(
    ("leads", "kept"),
    [
        ([0.3, 0.3], None),
        ([-0.1], None),
        ([0.02, 0.03, 0.02], True),
        ([0.01, -0.02, 0.0], False),
        ([0.0015, 0.0006, 0.0019], False),
        ([0.3, -0.1, -0.1], None),  # one lucky flight
        ([0.3, -0.1, -0.1, 0.0, 0.0, 0.0], False),
        ([0.01, 0.32, 0.32, -0.03, 0.03, 0.03], True),  # the old one fails now and then
    ],
)
def test_a_policy_is_replaced_only_after_a_clear_win(leads, kept):
    verdict = verdict_of(record(leads))
    assert (verdict and verdict.kept) == kept


def test_one_that_has_forgotten_is_not_kept_however_well_it_flies():
    verdict = verdict_of(record([0.3] * 3, elsewhere=(700, 600)))
    assert not verdict.kept and "forgotten" in verdict.reason


def test_one_that_began_untrained_must_fly_by_itself_and_is_compared_honestly():
    assert not verdict_of(record([0.1] * 3, None, aided=0.3)).kept
    verdict = verdict_of(record([-0.1, -0.11, -0.12], None))
    assert verdict.kept and "worse than tracking" in verdict.reason


def test_closeness_to_the_goals_counts_for_more_than_the_reward():
    better = record([-0.02] * 3).model_dump()
    for pair in better["pairs"]:
        pair["old"]["closeness"], pair["new"]["closeness"] = 0.7, 0.9
    assert verdict_of(AdaptationRecord(**better)).kept


def test_one_that_did_not_win_on_the_twin_is_not_flown():
    assert "on the twin" in verdict_of(record([]).model_copy(update={"unchanged": True})).reason


def test_a_pilot_that_lost_control_is_out():
    assert not verdict_of(record([]).model_copy(update={"lost_by": "new"})).kept
    assert verdict_of(record([]).model_copy(update={"lost_by": "old"})) is None
    assert verdict_of(record([0.0] * 3).model_copy(update={"lost_by": "old"})).kept


def test_a_stored_record_opens(tmp_path):
    folder = AdaptationFolder(tmp_path)
    shutil.copy(FIXTURES / "adaptation-format-1.json", folder.record_file)
    stored = folder.read_record()
    assert (stored.task, stored.started_from, len(stored.pairs)) == ("tracking", "tracking", 3)
    assert stored.verdict == verdict_of(stored)
