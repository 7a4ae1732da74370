"""Borrowing aircraft's controls, and giving them back as they were."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kspfly.ksp import procedures as krpc
from kspfly.ksp.aircraft import Aircraft
from kspfly.ksp.game import Game
from kspfly.ksp.transport import Connection
from kspfly.numerics.arrays import Floats


@dataclass(frozen=True)
class _Loan:
    craft: Aircraft
    connection: Connection  # on which its handles hold
    sas: bool
    input_mode: int


class Handover:
    def __init__(self, game: Game, team: bool) -> None:
        self._game = game
        self._team = team
        self._loans: dict[str, _Loan] = {}  # by vessel name, which outlasts loads

    @property
    def holding(self) -> bool:
        return bool(self._loans)

    @property
    def stale(self) -> bool:
        return any(loan.connection is not self._game.connection for loan in self._loans.values())

    def take(self, craft: Aircraft, controls: Floats) -> None:
        """Again after every load, which puts kRPC's input mode back to additive."""
        connection = self._game.connection
        sas, *_ = connection.call(
            krpc.sas(craft.control),
            krpc.set_sas(craft.control, False),
            krpc.set_input_mode(craft.control, krpc.OVERRIDE),
            *craft.writes(controls),
        )
        self._loans.setdefault(
            craft.name, _Loan(craft, connection, sas, craft.readings["input_mode"])
        )
        self.renew([craft])

    def renew(self, aircraft: Sequence[Aircraft]) -> None:
        """Go on with these fresh handles."""
        for craft in aircraft:
            if loan := self._loans.get(craft.name):
                self._loans[craft.name] = replace(
                    loan, craft=craft, connection=self._game.connection
                )

    def extend_range(self, aircraft: Sequence[Aircraft], metres: float) -> None:
        """Where the server can; 0 is the game's own range."""
        connection = self._game.connection
        if self._team and connection.offers(krpc.set_physics_range):
            connection.exchange([[krpc.set_physics_range(one.vessel, metres)] for one in aircraft])

    def give_back(self) -> None:
        """Calls fail for what has been destroyed, so each aircraft has a request of its own."""
        connection = self._game.connection
        loans = [loan for loan in self._loans.values() if loan.connection is connection]
        self._loans.clear()
        time, paused = connection.call(krpc.time(), krpc.paused())
        if self._team and not paused:
            # A vessel that is not the active one would keep its last deflection for good.
            centre = [call for loan in loans for call in loan.craft.writes([0, 0, 0, 0])[1:]]
            self._game.clock.run_on(centre, time, 3, [])
        for loan in loans:
            control = loan.craft.control
            calls = [setter(control, 0.0) for setter in krpc.set_controls[1:]]
            calls += [
                krpc.set_input_mode(control, loan.input_mode),
                krpc.set_sas(control, loan.sas),
            ]
            connection.exchange([calls])
        self.extend_range([loan.craft for loan in loans], 0.0)
