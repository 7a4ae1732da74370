"""Reaching and holding goals of altitude, airspeed and heading, in any aircraft."""
