"""One session shared between streams: who holds which seat, and when the worlds step."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kspfly.errors import InputError, StateError, UnavailableError, suggest
from kspfly.flight.conditions import Conditions
from kspfly.numerics.arrays import Array
from kspfly.session.interface import Restart, Step, checked_goals, checked_mask
from kspfly.session.local import LocalSession
from kspfly.tasks.spec import checked_actions


@dataclass(eq=False)
class Holder:
    """One stream's claim."""

    client_id: str
    seats: list[int]
    hang_up: Callable[[], object]
    choice: Array | str | None = None  # for the coming step: actions, or a pilot's name
    late: bool = False  # nobody waits for it until it acts again
    leaving: bool = False


class SharedSession:
    def __init__(self, session: LocalSession, seat_timeout: float) -> None:
        self.session = session
        self.unattended_since: float | None = time.monotonic()
        self._seat_timeout = seat_timeout
        self._holders: list[Holder] = []
        self._every_seat = list(range(len(session.info.spec.agents)))
        self._changed = threading.Condition()
        self._flown: Step | None = None  # the last step that a restart followed

    @property
    def latest(self) -> Step | None:
        return self.session.latest

    @property
    def _reached(self) -> int:
        return self.latest.sequence if self.latest else 0

    def attach(
        self,
        client_id: str,
        names: Sequence[str],
        guard: Conditions | None,
        hang_up: Callable[[], object],
    ) -> Holder:
        agents = self.session.info.spec.agents
        for name in names:
            if name not in agents:
                raise InputError(f"There is no seat '{name:.60}'. {suggest(name, agents)}")
        if len(set(names)) < len(names):
            raise InputError("A seat is named twice. Name each once.")
        holder = Holder(client_id, [agents.index(name) for name in names or agents], hang_up)
        with self._changed:
            rivals = [other for other in self._holders if set(other.seats) & set(holder.seats)]
            for rival in rivals:
                if not client_id or rival.client_id != client_id:
                    taken = ", ".join(agents[seat] for seat in rival.seats if seat in holder.seats)
                    raise StateError(f"Another client flies {taken}. Stop it, or take a free seat.")
            self._holders.append(holder)
            for rival in rivals:
                self.detach(rival)
                rival.hang_up()
            self.session.guard(holder.seats, guard)
            self.unattended_since = None
        return holder

    def detach(self, holder: Holder) -> None:
        with self._changed:
            if holder in self._holders:
                self._holders.remove(holder)
                if not self._holders:
                    self.unattended_since = time.monotonic()
                    self.session.pause()
                self._changed.notify_all()

    def leave(self, client_id: str) -> bool:
        """Take a client's seats from it, and say whether others still hold any."""
        for holder in list(self._holders):  # before the lock, which its reset may be holding
            holder.leaving |= holder.client_id == client_id
        with self._changed:
            others = any(holder.client_id != client_id for holder in self._holders)
            # The last to leave closes the session, which must not look like a desertion.
            for holder in [
                each for each in self._holders if others and each.client_id == client_id
            ]:
                self.detach(holder)
            return others

    def reset(
        self,
        holder: Holder,
        sequence: int,
        mask: Array | None,
        seeds: Array | None,
        options: Mapping[str, Any],
        connected: Callable[[], bool],
    ) -> Step:
        """In the game this can take minutes, so it is cut short if the client goes."""
        lease = self.session.lease
        with self._changed:
            if done := self._already_done(holder, sequence):
                return done
            lease.awaited = lambda: connected() and not holder.leaving
            try:
                return self._publish(self.session.reset(mask, seeds, options))
            finally:
                lease.awaited = lambda: True

    def step(self, holder: Holder, sequence: int, choice: Array | str) -> Step:
        """Hand in one stream's part of a step, and wait for the whole."""
        info = self.session.info
        with self._changed:
            if done := self._already_done(holder, sequence):
                return done
            if holder.seats == self._every_seat:  # nobody to wait for, and nothing to assemble
                return self.session.step(choice)
            self.session.check_can_step()
            if isinstance(choice, str):
                self.session.check_pilot(choice)
            else:
                choice = checked_actions(info.spec.action, choice, (info.worlds, len(holder.seats)))
            holder.choice, before = choice, self._reached
            try:
                self._changed.wait_for(
                    lambda: self._reached > before or self._all_in(), self._seat_timeout
                )
                if self._reached == before:
                    self._check_seated(holder)
                    return self._publish(self._step_worlds())
            finally:
                holder.choice = None
            assert self.latest is not None
            return self.latest

    def step_and_restart(
        self, holder: Holder, sequence: int, choice: Array | str, restart: Restart
    ) -> tuple[Step, Step | Exception | None]:
        """The step, and the reset or its failure. Shared seats and the game get no reset."""
        if holder.seats != self._every_seat or self.session.lease.exclusive:
            return self.step(holder, sequence, choice), None
        with self._changed:
            if done := self._already_done(holder, sequence):
                if self._flown and self._flown.sequence == sequence == done.sequence - 1:
                    return self._flown, done
                return done, None
            flown = self.session.step(choice)
            if not (mask := restart.mask_after(flown)).any():
                return flown, None
            self._flown = flown
            try:
                return flown, self.session.reset(mask, options=restart.options)
            except Exception as error:
                return flown, error

    def command(self, holder: Holder, mask: Array | None, goals: Mapping[str, Any]) -> Step:
        """Actions that other seats have handed in for the coming step still stand."""
        chosen = checked_mask(mask, self.session.info.worlds)
        checked = checked_goals(goals, chosen, self.session.info)
        with self._changed:
            self._check_seated(holder)
            return self.session.apply_command(chosen, checked)

    def close(self) -> None:
        with self._changed:
            while self._holders:
                self._holders.pop().hang_up()
            self._changed.notify_all()
            self.session.close()

    def _check_seated(self, holder: Holder) -> None:
        if holder not in self._holders:
            raise UnavailableError("This stream has lost its seats. Attach again.")

    def _already_done(self, holder: Holder, sequence: int) -> Step | None:
        self._check_seated(holder)
        holder.late = False
        reached = self._reached
        if sequence > reached + 1:
            raise InputError(f"The sequence number is {sequence}, but the next is {reached + 1}.")
        return self.latest if 0 < sequence <= reached else None

    def _all_in(self) -> bool:
        return all(holder.choice is not None or holder.late for holder in self._holders)

    def _step_worlds(self) -> Step:
        spec, worlds = self.session.info.spec, self.session.info.worlds
        actions = np.zeros((worlds, len(spec.agents), *spec.action.shape), spec.action.dtype)
        pilots = dict.fromkeys(range(len(spec.agents)), next(iter(spec.pilots), ""))
        for holder in self._holders:
            holder.late = holder.choice is None
            if isinstance(holder.choice, str):
                pilots |= dict.fromkeys(holder.seats, holder.choice)
            elif holder.choice is not None:
                actions[:, holder.seats] = holder.choice
                pilots = {seat: name for seat, name in pilots.items() if seat not in holder.seats}
        if "" in pilots.values():
            absent = ", ".join(spec.agents[seat] for seat in pilots)
            raise StateError(f"Nobody flies {absent}, and this task has no scripted pilot.")
        scripted = np.zeros(len(spec.agents), bool)
        for pilot in set(pilots.values()):
            seats = [seat for seat, name in pilots.items() if name == pilot]
            actions[:, seats] = self.session.scripted_actions(pilot)[:, seats]
            scripted[seats] = True
        return self.session.step_seats(actions, scripted)

    def _publish(self, step: Step) -> Step:
        for holder in self._holders:
            holder.choice = None
        self._changed.notify_all()
        return step
