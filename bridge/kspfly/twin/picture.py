"""A picture of how well a twin foretells flight that it was not fitted to."""

import numpy as np

from kspfly.flight.telemetry import UNITS
from kspfly.system.drawing import LIGHT, Axes, Canvas, round_ticks
from kspfly.twin.fitting import Fitted
from kspfly.twin.replay import CHANNELS

SOFTWARE = "kspfly fit"
_COLOURS = {"import": "#e07b00", "twin": "#1e78e6"}
_SHOWN = 5  # stretches
_PANEL, _STEP = np.array([500, 170]), np.array([590, 250])  # pixels


def draw_test(fitted: Fitted) -> bytes:
    """A PNG. Its stretches are evenly spread over the test, and not picked."""
    canvas, seconds = Canvas(1220, 890, LIGHT), fitted.test_seconds
    canvas.text((30, 32), f"{fitted.twin.name:.50}, on flight that it was not fitted to", 22)
    left = 30 + canvas.text((30, 66), f"Each stretch of {seconds:.0f} s starts from the log.", 14)
    names = [name for name in _COLOURS if name in fitted.predicted]
    for name in ("log", *reversed(names)):
        colour = _COLOURS.get(name, LIGHT.ink)
        canvas.line([(left + 30, 66), (left + 54, 66)], colour, 2)
        left += 62 + canvas.text((left + 62, 66), f"The {name}", 14, colour)
    count, steps, _ = fitted.logged.shape
    shown = np.unique(np.linspace(0, count - 1, _SHOWN).round().astype(int))
    times = seconds * (np.arange(len(shown))[:, None] + np.linspace(0.04, 0.96, steps))
    for column, channel in enumerate(CHANNELS):
        corner = (80, 130) + np.array(divmod(column, 3)) * _STEP
        # The airspeed's changes would be lost in its size.
        zero = fitted.logged[shown, :1, column] * (channel == "airspeed")
        logged = fitted.logged[shown, :, column] - zero
        ys = round_ticks(np.append(logged, fitted.predicted["twin"][shown, :, column] - zero))
        axes = Axes([corner, _PANEL], (0, ys[0]), (seconds * len(shown), ys[-1]))
        axes.draw_grid(canvas, np.round(seconds * np.arange(len(shown) + 1)), ys, 11)
        errors = ", ".join(f"{name} {fitted.errors(name)[column]:.2g}" for name in fitted.predicted)
        title = channel.replace("_", " ").replace("airspeed", "change of airspeed").capitalize()
        width = canvas.text(corner - (0, 20), f"{title}, {UNITS[channel]}", 15)
        canvas.text(corner - (-width - 14, 20), f"RMS error: {errors}", 12, LIGHT.dim)
        lines = {name: fitted.predicted[name][shown, :, column] - zero for name in names}
        for name, values in ({"log": logged} | lines).items():
            for points in np.stack([times, np.clip(values, ys[0], ys[-1])], axis=-1):
                colour = _COLOURS.get(name, LIGHT.ink)
                canvas.line(axes.pixels(points), colour, 3 if name == "log" else 1.5)
    canvas.text((610, 862), "Seconds", 13, LIGHT.dim, "m")
    return canvas.as_png(SOFTWARE)
