import math

import pytest

import kspfly
from kspfly.tasks import scorecard
from kspfly.tasks.airborne import LONGEST_EPISODE, AirborneSettings

BAND = (5.0, 1.0)


def test_only_the_time_after_settling_counts():
    card = scorecard.blank_cards(1, BAND)[0]
    card["counted_from"] = 3.0
    for elapsed, errors in [(2, (100, 0)), (4, (-4, 0)), (6, (1, 2)), (8, (1, 0))]:
        scorecard.add(card, errors, BAND, elapsed, 2.0)
    assert card["last_outside"] == 6
    assert scorecard.share_in_band(card) == pytest.approx(3 / 5)
    assert scorecard.rms(card, 0) == pytest.approx(math.sqrt((16 + 2 + 2) / 5))


@pytest.mark.parametrize(
    ("task", "pilot", "absent"),
    [
        (
            "cruise",
            "autopilot",
            {"in_band", "worst_in_band", "altitude_rms", "mach_rms", "roll_rms", "heading_rms"},
        ),
        ("formation", "scripted", {"slot_rms", "worst_slot_rms"}),
        ("trip", "autopilot", {"sink_rate"}),
    ],
)
def test_a_score_with_nothing_behind_it_is_absent(task, pilot, absent):
    with kspfly.open_session(task) as session:
        session.reset(seed=0)
        scores = zip(
            session.info.spec.score_names, session.step(pilot).details["scores"][0], strict=True
        )
    assert {name for name, score in scores if math.isnan(score)} == absent


@pytest.mark.parametrize(("length", "settling"), [(600, 90), (90, 45), (LONGEST_EPISODE, 90)])
def test_a_short_episode_settles_for_half_its_length(length, settling):
    assert scorecard.settling_time(AirborneSettings(episode_seconds=length), 90) == settling
