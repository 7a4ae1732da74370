"""The bridge's settings for JSBSim, which load without it."""

from pydantic import Field

from kspfly.config.settings import Settings


class JsbsimSettings(Settings):
    aircraft: str = "f16"
    """One of those that come with JSBSim, such as f16, 737 or c172p."""
    altitude: float | None = Field(None, ge=100, le=30_000)
    """m, of the flight that `engage` finds at first. By default, one that suits the aircraft."""
    airspeed: float | None = Field(None, ge=1, le=3000)
    """m/s, likewise."""
