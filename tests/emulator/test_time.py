"""Ticks, holds, pauses and streams."""

import struct
import time

import pytest
from pytest import approx

UT, NEXT_TICK = ("SpaceCenter", "get_UT"), ("KRPC", "NextTick")


def ticks_between(first, last):
    before, after = (struct.unpack("<d", result.value)[0] for result in (first, last))
    return round((after - before) / 0.02)


def test_physics_runs_on_unattended_but_no_faster_than_the_speed(start, version):
    game = start(krpc_version=version, speed=5)
    began, ut = time.perf_counter(), game.centre.ut
    game.krpc.paused = False
    game.until(lambda: game.state().ticks > 30)
    assert 0.6 <= game.centre.ut - ut <= 5 * (time.perf_counter() - began) + 0.1


def test_each_pause_leaks_a_tick_or_two(start, version):
    game = start(krpc_version=version, leak_ticks=(1, 2))
    passed = set()
    for _ in range(20):
        before = game.centre.ut
        game.run(5)
        passed.add(round((game.centre.ut - before) / 0.02))
    assert passed == {6, 7}
    assert game.state().paused


def test_a_hold_gives_lock_step_and_calls_batched_behind_a_tick_do_not_wait(start):
    game = start(paused=False)
    game.krpc.hold_tick()
    first, batched, *_, last = game.exchange([UT], [NEXT_TICK, UT], *[[NEXT_TICK]] * 4, [UT])
    assert ticks_between(first.results[0], batched.results[1]) == 0
    assert ticks_between(first.results[0], last.results[0]) == 5
    with pytest.raises(RuntimeError, match="already holding"):
        game.krpc.hold_tick()
    assert game.state().held


def test_next_tick_returns_without_physics_while_paused(start):
    game = start()
    first, *_, last = game.exchange([UT], [NEXT_TICK], [NEXT_TICK], [UT])
    assert ticks_between(first.results[0], last.results[0]) == 0


def test_a_hold_expires_silently(start):
    game = start(paused=False, hold_timeout=0.02)
    (held,) = game.exchange([("KRPC", "HoldTick"), UT])
    game.until(lambda: game.state().ut > struct.unpack("<d", held.results[1].value)[0] + 0.1)
    assert game.state().hold_timeouts == 1
    game.krpc.next_tick()


def test_one_client_holds_until_it_leaves_or_makes_a_slow_call(start):
    game = start(paused=False)
    other = game.connect()
    other.krpc.hold_tick()
    with pytest.raises(RuntimeError, match="Another client"):
        game.krpc.hold_tick()
    other.close()
    game.until(lambda: not game.state().held)
    game.krpc.hold_tick()
    game.vessel.control.activate_next_stage()
    assert not game.state().held


def test_physics_warp_ramps_and_warp_to_cancels_it(start):
    game = start()
    game.centre.physics_warp_factor = 9
    assert (game.centre.physics_warp_factor, game.centre.warp_rate) == (3, 1)
    game.krpc.paused = False
    game.until(lambda: game.centre.warp_rate == 4)
    game.centre.warp_to(game.centre.ut + 1, 1, 1)
    assert game.centre.physics_warp_factor == 0


def test_streams_send_changes_only(start):
    game = start()
    stream = game.client.add_stream(getattr, game.centre, "ut")
    seen = [stream()]
    stream.add_callback(seen.append)
    game.client.add_stream(getattr, game.centre, "ut")
    assert game.krpc.get_status().stream_rpcs == 1
    game.run(3)
    game.until(lambda: seen[-1] == game.centre.ut)
    later = [ut for ut in seen if ut != seen[0]]
    assert later == approx([seen[0] + 0.02 * tick for tick in (1, 2, 3)], abs=1e-6)


def test_a_stream_ends_at_its_first_error(start):
    game = start(aircraft_count=2)
    stream = game.client.add_stream(getattr, game.wingmen[0], "mass")
    assert stream() == 5555
    game.centre.quicksave()
    game.load("quicksave")
    assert game.krpc.get_status().stream_rpcs == 0
    assert game.wingmen[0].mass == approx(5555, abs=1)


def test_a_change_of_warp_mode_sets_a_paused_games_physics_going(start, version):
    game = start(krpc_version=version, start="runway")
    game.centre.physics_warp_factor = 0
    game.until(lambda: game.state().ticks > 5)
    assert game.krpc.paused
