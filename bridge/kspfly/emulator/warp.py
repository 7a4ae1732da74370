"""Time warp. Its mode, on rails or with physics, lasts while the rate is 1 too."""

import math

RATES = {True: (1, 5, 10, 50, 100, 1000, 10_000, 100_000), False: (1, 2, 3, 4)}  # by `on_rails`
RAMP = 0.05  # change of the rate in each tick of physics warp


class Warp:
    def __init__(self, on_rails: bool) -> None:
        self.on_rails = on_rails
        self.factor = 0  # the place in RATES that the rate is on its way to
        self.rate = 1.0
        # A new mode sets the rate at once, which is also how the game ends a pause.
        self.overrides_pause = False

    @property
    def packs_vessels(self) -> bool:
        return self.on_rails and self.factor > 0

    def set(self, on_rails: bool, factor: int) -> None:
        if on_rails != self.on_rails:
            self.on_rails, self.rate, self.overrides_pause = on_rails, 1.0, True
        self.factor = min(max(factor, 0), len(RATES[on_rails]) - 1)

    def step_towards(self, on_rails: bool, rate: float) -> None:
        """As `WarpTo` does in each update."""
        wanted = sum(each <= rate for each in RATES[on_rails]) - 1
        factor = self.factor if on_rails == self.on_rails else 0
        self.set(on_rails, factor + (wanted > factor) - (wanted < factor))

    def tick(self) -> int:
        """How many ticks of 0.02 s this one lasts."""
        gap = RATES[self.on_rails][self.factor] - self.rate
        self.rate += gap if self.on_rails or abs(gap) < RAMP else math.copysign(RAMP, gap)
        return round(self.rate)
