"""The navigator: it turns an itinerary into goals for any pilot, in a batch of worlds."""

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.angles import wrapped
from kspfly.flight.backend import AirAt
from kspfly.flight.great_circle import ahead
from kspfly.flight.ground import GROUND, UNDERCARRIAGE
from kspfly.flight.runways import HEADING, LENGTH
from kspfly.flight.telemetry import Telemetry
from kspfly.flight.terrain_ahead import Terrain
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.tasks.journey import Phase
from kspfly.tasks.trip import departure, doubts, planning, values
from kspfly.tasks.trip.gliding import plan_glide
from kspfly.tasks.trip.itinerary import Itinerary, Spot
from kspfly.tasks.trip.preflight import PLAN, FlightPlan
from kspfly.tasks.trip.route import turn_radius
from kspfly.tasks.trip.routing import Routing, on_the_way
from kspfly.tasks.trip.runway_phases import leave
from kspfly.tasks.trip.state import ASKEW, REASONS


class Navigator(Routing):
    def __init__(self, worlds: int, itinerary: Itinerary, terrain: Terrain, air: AirAt) -> None:
        super().__init__(worlds, itinerary, terrain, air)
        self.diverted = np.zeros(worlds, bool)
        self._charted_final = np.zeros(worlds)  # m, of a glide
        self._low_on_fuel = np.zeros(worlds, bool)  # as it was found, once
        self._cannot_land = np.zeros(worlds, bool)
        self._everywhere = np.ones(worlds, bool)

    def compile(self) -> None:
        """By planning a flight, after which it is of no more use."""
        now, wheels = Telemetry.zeros(1, 1), np.zeros(1, UNDERCARRIAGE)
        now["altitude"], now["airspeed"], ground = 1000.0, 100.0, np.zeros((1, 1), GROUND)
        self.begin(self._everywhere, now, ground, wheels, np.array([FlightPlan(1000.0)], PLAN))
        self._plan_glide(0, now)

    def begin(
        self, mask: Mask, now: Telemetry, ground: Array, undercarriage: Array, plans: Array
    ) -> None:
        """The last two are the chosen worlds'."""
        rows, places = np.flatnonzero(mask), self._itinerary.places
        self._meet(mask, now, ground, undercarriage)
        self.routes["count"][rows] = len(places)
        self.routes["places"][rows, : len(places)] = np.reshape(places, (-1, 2))
        self._take_up(rows, plans, now)
        self._line_up(rows[ground["contact"][rows, 0] > 0], now)
        self._make_for(mask, self._itinerary.destination, now, ground)

    def stand_by(self, mask: Mask, now: Telemetry, ground: Array, undercarriage: Array) -> None:
        """As `begin`, but with nowhere to go. One that is found rolling stops."""
        self._meet(mask, now, ground, undercarriage)
        self._bind(np.flatnonzero(mask), 0)
        self._charts, self._runways = self._charts.copy(), self._runways.copy()
        self._charts[mask] = self._runways[mask] = np.nan
        states, on_ground = self.states, mask & (ground["contact"][:, 0] > 0)
        rolling = on_ground & (now["airspeed"][:, 0] > values.CREEPING)
        own, runways = Telemetry(now.values[rolling, 0]), self._itinerary.runways
        states["departure"][rolling] = departure.runways_under(own, runways)
        states["phase"][on_ground], states["pitch"][on_ground] = Phase.STOPPED, np.nan
        states["phase"][rolling] = Phase.REJECTED_TAKE_OFF
        states["on_wheels"][on_ground] = states["gear"][on_ground] = 1
        states["brakes"][on_ground & ~rolling] = 1.0

    def set_out(
        self, world: int, runway: str, now: Telemetry, ground: Array, plan: FlightPlan | None = None
    ) -> None:
        """Straight for a runway, from wherever it is. One that is parked takes off."""
        rows, state = np.array([world]), self.states[world]
        if state["phase"] == Phase.FINAL:
            if self.destination(world) == runway:
                return
            self.go_around(world)
        self._take_up(rows, np.array([plan or FlightPlan(now["altitude"][world, 0])], PLAN), now)
        if state["phase"] == Phase.STOPPED:
            self._line_up(rows, now)
            state["committed"] = False  # it may not have the whole runway
        elif state["phase"] not in (Phase.TAKE_OFF, Phase.GO_AROUND):
            state["phase"] = Phase.CLIMB
        self.routes["count"][world] = self.routes["leg"][world] = state["slowing"] = 0
        self._make_for(np.arange(len(self.states)) == world, runway, now, ground)

    def go_around(self, world: int) -> None:
        leave(self.states[world], self.routes["runway"][world], Phase.GO_AROUND)

    def hold(
        self, world: int, phase: int, centre: Spot | None, now: Telemetry, airspeed: float
    ) -> None:
        """Leave the route for HOLD or CIRCLE. With no `centre`, a circle begins where it is."""
        state, route = self.states[world], self.routes[world]
        self._cannot_land[world], state["astray"], state["detour"] = False, False, np.nan
        state["phase"], state["phase_seconds"], route["side"] = phase, 0.0, 1.0
        place = float(now["latitude"]), float(now["longitude"]), state["track"] + 90.0
        route["centre"] = centre or ahead(*place, turn_radius(airspeed, values.CIRCLING_BANK))[:2]

    def renew(self, now: Telemetry, ground: Array) -> None:
        """Ask anew of those that hold, since their goals have changed."""
        self._direct(self.states["phase"] >= Phase.HOLD, now, ground, np.zeros(len(self.states)))

    def follow(self, now: Telemetry, ground: Array, dt: Floats) -> dict[int, str]:
        """After a step. Returns what the user should hear, by world."""
        states, before = self.states, self.states["phase"].copy()
        self._scan(self._everywhere, now, dt)
        self._direct(self._everywhere, now, ground, dt)
        notes = {}
        for world in np.flatnonzero(states["reason"]).tolist():
            stops = states["phase"][world] == Phase.REJECTED_TAKE_OFF
            what = "the take-off is given up" if stops else "going around"
            notes[world] = f"{what}: {REASONS[states['reason'][world]]}."
            states["least_to_go"][world] = np.inf
        notes |= self._glide(now)
        powered = ~states["gliding"]
        anew = (states["phase"] != before) & (before != Phase.ROLL_OUT) & powered
        doubtful = anew & ((states["phase"] == Phase.FINAL) | (states["phase"] == Phase.GO_AROUND))
        drift = np.abs(self.known["approach_speed"] - self.routes["speed"])
        stale = (drift > values.REPLANNING * self.routes["speed"]) & (states["phase"] < Phase.FINAL)
        stale &= (now["crashed"][:, 0] == 0) & (self.known["seconds"] > 10.0) & powered
        stuck = (states["laps"] > values.MOST_LAPS) & (states["phase"] == Phase.APPROACH)
        if (cramped := stuck | (states["reason"] == ASKEW)).any():
            self.routes["room"][cramped] = np.minimum(1.5 * self.routes["room"][cramped], 4.0)
            states["laps"][stuck], states["least_to_go"][stuck] = 0.0, np.inf
            states["circuits"][stuck] += 1
            stale |= cramped
        if stale.any():
            self._plan(np.flatnonzero(stale), now)
            self._chart(np.flatnonzero(stale), now)
        for world in np.flatnonzero(
            (doubtful | stale | states["astray"]) & ~self.departing
        ).tolist():
            if verdict := self._reconsider(world, now, lenient=not doubtful[world]):
                notes[world] = verdict
        for world, why in self._short_of_fuel(now).items():
            notes[world] = self._divert(world, now, why, longer=False)
        return {world: note for world, note in notes.items() if note}

    @property
    def go_arounds(self) -> Array:
        return self._earlier_go_arounds + self.states["go_arounds"]

    def given_up(self) -> Mask:
        """Those that cannot land, and are clear of the runway."""
        if not self._cannot_land.any():
            return self._cannot_land
        states = self.states
        clear = ~states["leaving"] | (states["phase_seconds"] > values.CLIMB_AWAY_SECONDS)
        return np.asarray(self._cannot_land & clear & on_the_way(states["phase"]))

    def _meet(self, mask: Mask, now: Telemetry, ground: Array, undercarriage: Array) -> None:
        found = Telemetry(now.values[mask, 0]), ground[mask, 0], undercarriage
        self.states[mask], self.known[mask] = departure.first_records(*found)
        self.routes[mask] = self._earlier_go_arounds[mask] = 0
        self.diverted[mask] = self._cannot_land[mask] = False

    def _take_up(self, rows: Array, plans: Array, now: Telemetry) -> None:
        states, known, fields = self.states, self.known, plans["field"]
        states["cruise_altitude"][rows], states["pace"][rows] = plans["altitude"], 0.0
        states["cruise_speed"][rows], states["settles"][rows] = plans["airspeed"], plans["settles"]
        states["kept_fuel"][rows] = values.KEPT_FUEL * now["fuel"][rows, 0]
        known["frugal_speed"][rows] = plans["frugal_speed"]
        tried = np.isfinite(fields["approach_speed"])
        rows, fields = rows[tried], fields[tried]
        for name in ("approach_speed", "least_stick", "flaps", "chutes", "most_brakes"):
            known[name][rows] = fields[name]
        known["hardest_braking"][rows] = fields["worst_braking"]
        known["trusted"][rows] = known["tried"][rows] = True

    def _line_up(self, rows: Array, now: Telemetry) -> None:
        records = self.states[rows], self.known[rows], Telemetry(now.values[rows, 0])
        self.states[rows], self.known[rows] = departure.lined_up(*records, self._itinerary.runways)

    def _make_for(self, mask: Mask, runway: str, now: Telemetry, ground: Array) -> None:
        rows, states, still = np.flatnonzero(mask), self.states, np.zeros(len(mask))
        self._start_afresh(rows, self._names.index(runway))
        self.diverted[mask] = self._low_on_fuel[mask] = self._cannot_land[mask] = False
        self._next_scan[mask], self.routes["room"][mask] = 0.0, 1.0

        # One that is found on its final approach, to either end, goes on with it.
        found = np.flatnonzero(free := mask & (states["phase"] == Phase.CLIMB) & ~states["leaving"])
        if len(found):
            ends = self._ends[self._bound_for[found]]
            facing = np.abs(wrapped(ends[:, 1, HEADING] - now["heading"][found, 0])) < 90.0
            only = ends[np.arange(len(found)), facing.astype(int)][:, None].repeat(2, axis=1)
            self._plan(found, now, only)
            self._direct(free, now, ground, still)
        rest = mask & (states["phase"] != Phase.FINAL) & (states["phase"] != Phase.FLARE)
        states["phase"][rest & free] = Phase.CLIMB
        self._plan(np.flatnonzero(rest), now)
        if (
            self.routes["least_slope"][rest & ~self.departing].max(initial=0.0)
            > values.STEEPEST_SLOPE
        ):
            raise InputError(
                f"High ground bars the approach to both ends of '{runway}'. Choose another runway, "
                "or check this one's elevation."
            )
        self._direct(rest, now, ground, still)
        self._scan(rest, now, still)
        self._chart(rows, now)

    def _glide(self, now: Telemetry) -> dict[int, str]:
        """Begin glides, plan them anew and end them. Returns notes."""
        states, notes = self.states, {}
        dead = states["unpowered"] >= values.DEAD_SECONDS
        concerned = (dead | states["gliding"]) & (now["crashed"][:, 0] == 0)
        for world in np.flatnonzero(concerned).tolist():
            state, rows = states[world], np.array([world])
            arriving = state["to_go"] < values.LAST_SECONDS * now["airspeed"][world, 0]
            landing = state["phase"] in (Phase.FINAL, Phase.FLARE)
            if state["on_wheels"] or (landing and (arriving or state["gliding"])):
                if not (state["gliding"] or state["on_wheels"]):
                    state["gliding"], notes[world] = True, "the aircraft has lost its power."
            elif not dead[world]:
                state["gliding"], state["phase"] = False, Phase.CLIMB
                state["cruise_altitude"] = min(state["cruise_altitude"], now["altitude"][world, 0])
                self._cannot_land[world], notes[world] = False, "the aircraft has power again."
                self._plan(rows, now)
                self._chart(rows, now)
            elif self._next_scan[world] <= 0 or not state["gliding"]:
                notes[world] = self._plan_glide(world, now)
        return notes

    def _plan_glide(self, world: int, now: Telemetry) -> str:
        state, rows, present = self.states[world], np.array([world]), self._bound_for[world]
        if not state["gliding"]:
            self.routes["room"][world] = 1.0
        routes, shares = self.routes[rows].repeat(len(self._ends)), np.empty(len(self._ends))
        records = self.states[rows], self.known[rows], now.values[rows, 0]
        plan_glide(routes, *records, self._ends, shares)
        if (near := shares > values.HOPELESS).any():
            way = Telemetry(now.values[world, 0]), self._ends[near, 0], self.known["glide"][world]
            shares[near] *= ~planning.bars_glide(*way, self._terrain)
        lengths, needs = self._ends[:, 0, LENGTH], doubts.needs(self.known[world])
        chosen = doubts.glide_to(shares, lengths >= needs, present, bool(state["gliding"]))
        anew, earlier = bool(chosen != present or not state["gliding"]), self.routes[rows][0]
        self.diverted[world] |= chosen != present and state["phase"] < Phase.HOLD
        if anew:
            self._start_afresh(rows, chosen)
            state["phase"], state["phase_seconds"], state["detour"] = Phase.DESCENT, 0.0, np.nan
            self.departing[world] = self._cannot_land[world] = False
        self.routes[world], self._next_scan[world], state["gliding"] = routes[chosen], 1.0, True
        route = self.routes[world]
        turned = route["side"] != earlier["side"] or route["runway"][0] != earlier["runway"][0]
        if anew or turned or abs(route["final"] - self._charted_final[world]) > 500.0:
            self._chart(rows, now)
            self._charted_final[world] = route["final"]
        settled = state["phase_seconds"] > 4 * values.MEAN_SECONDS and state["climb"] < -1.0
        low = state["height"] < values.DECISION_HEIGHT
        least = values.OUT_OF_REACH if low else values.HOPELESS * settled
        if shares[chosen] < least and not self._cannot_land[world]:
            self._cannot_land[world] = True
            return (
                "the aircraft cannot land: it has no power, and no runway is within its glide. "
                "Land it by hand."
            )
        if not anew:
            return ""
        return f"the aircraft has no power, and glides towards '{self._names[chosen]}'."

    def _reconsider(self, world: int, now: Telemetry, lenient: bool) -> str:
        """Whether to keep to its runway, divert, or give up. Returns the note, if there is one."""
        state, known = self.states[world], self.known[world]
        name, length = self.destination(world), self.routes["runway"][world, LENGTH]
        circling = doubts.circling(state, name)
        why = circling or doubts.too_short(state, known, name, length, lenient)
        hopeless = bool(circling)
        if self._cannot_land[world] or not why:
            return ""
        if diversion := self._divert(world, now, why, longer=True):
            return diversion
        # An estimate alone ends no trip: the approach is tried, and given up if it must be.
        if state["phase"] == Phase.GO_AROUND and not lenient:
            hopeless |= state["go_arounds"] >= values.LAST_APPROACH
            hopeless |= doubts.needs(known) > values.FAR_TOO_SHORT * length
        if not hopeless:
            return ""
        self._cannot_land[world] = True
        return (
            f"the aircraft cannot land: {why}, and there is no longer runway. It gives up once "
            "it is clear of the ground. Land it by hand, or add a runway to 'runways'."
        )

    def _short_of_fuel(self, now: Telemetry) -> dict[int, str]:
        """Once a trip. The climb is in thicker air than the cruise, so it tells less."""
        states, phase = self.states, self.states["phase"]
        reach = now["fuel"][:, 0] / np.maximum(self.known["fuel_per_metre"], 1e-12)
        cruising = (phase == Phase.CRUISE) & (states["phase_seconds"] > 45.0)
        short = reach * np.where(cruising, 1.0, 2.5) < states["to_go"]
        short &= (cruising | (phase == Phase.CLIMB)) & (self.known["seconds"] > 45.0)
        short &= ~(self._low_on_fuel | self._cannot_land | self.departing | states["gliding"])
        short &= now["crashed"][:, 0] == 0
        self._low_on_fuel |= short
        return {
            world: f"the fuel lasts about {reach[world] / 1000:,.0f} km, but "
            f"{states['to_go'][world] / 1000:,.0f} km are left"
            for world in np.flatnonzero(short).tolist()
        }

    def _divert(self, world: int, now: Telemetry, why: str, longer: bool) -> str:
        """To the nearest runway that is long enough, or else the longest. Returns the note."""
        own, present = Telemetry(now.values[world, 0]), self._bound_for[world]
        least = max(doubts.needs(self.known[world]), (self._ends[present, 0, LENGTH] + 1) * longer)
        chosen, metres = doubts.alternate(self._itinerary.runways, own, least)
        route = self.routes[world]
        if chosen == present and (longer or route["leg"] >= route["count"]):
            return "" if longer else f"{why}, and there is no nearer runway. Take over."
        rows = np.array([world])
        route["leg"], self.diverted[world] = route["count"], True
        if self.states["phase"][world] != Phase.GO_AROUND:
            self.states["phase"][world] = Phase.CLIMB
        self._start_afresh(rows, chosen)
        self._plan(rows, now)
        self._chart(rows, now)
        return f"{why}. Diverting to '{self._names[chosen]}', {metres / 1000:,.0f} km away."
