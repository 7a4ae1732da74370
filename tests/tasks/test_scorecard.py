import math

import pytest

from kspfly.tasks import scorecard
from kspfly.tasks.airborne import LONGEST_EPISODE, AirborneSettings

BAND = (5.0, 1.0)


def test_only_the_time_after_settling_counts():
    card = scorecard.blank_cards(1, BAND)[0]
    card["counted_from"] = 3.0
    for elapsed, errors in [(2, (100, 0)), (4, (-4, 0)), (6, (1, 2)), (8, (1, 0))]:
        scorecard.add(card, errors, BAND, elapsed, 2.0)
    assert card["last_outside"] == 6
    assert scorecard.share_in_band(card, errors, BAND) == pytest.approx(3 / 5)
    assert scorecard.rms(card, errors, 0) == pytest.approx(math.sqrt((16 + 2 + 2) / 5))


def test_before_that_the_present_errors_stand_for_the_flight():
    card = scorecard.blank_cards(1, BAND)[0]
    assert scorecard.rms(card, (-7, 0), 0) == 7
    assert [scorecard.share_in_band(card, (error, 0), BAND) for error in (-7, 5)] == [0, 1]


@pytest.mark.parametrize(("length", "settling"), [(600, 90), (90, 45), (LONGEST_EPISODE, 90)])
def test_a_short_episode_settles_for_half_its_length(length, settling):
    assert scorecard.settling_time(AirborneSettings(episode_seconds=length), 90) == settling
