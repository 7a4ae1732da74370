"""Distances and bearings over Kerbin: degrees, and metres at sea level."""

import numpy as np

from kspfly.flight.kerbin import RADIUS
from kspfly.numerics.arrays import Numbers
from kspfly.numerics.compiler import inlined


@inlined
def course(
    latitude: Numbers, longitude: Numbers, to_latitude: Numbers, to_longitude: Numbers
) -> tuple[Numbers, Numbers]:
    """The distance from one place to another, and the bearing on which it begins."""
    here, there = np.radians(latitude), np.radians(to_latitude)
    across = np.radians(to_longitude - longitude)
    outwards, polewards = np.cos(there) * np.cos(across), np.sin(there)
    east = np.cos(there) * np.sin(across)
    north = np.cos(here) * polewards - np.sin(here) * outwards
    up = np.sin(here) * polewards + np.cos(here) * outwards
    arc = np.arctan2(np.sqrt(east * east + north * north), up)
    return RADIUS * arc, np.degrees(np.arctan2(east, north))


@inlined
def ahead(
    latitude: Numbers, longitude: Numbers, bearing: Numbers, distance: Numbers
) -> tuple[Numbers, Numbers, Numbers]:
    """The latitude, longitude and bearing after `distance` along a great circle."""
    here, way, arc = np.radians(latitude), np.radians(bearing), distance / RADIUS
    north, east = np.sin(arc) * np.cos(way), np.sin(arc) * np.sin(way)
    outwards = np.cos(here) * np.cos(arc) - np.sin(here) * north
    polewards = np.sin(here) * np.cos(arc) + np.cos(here) * north
    northwards = np.cos(here) * np.cos(arc) * np.cos(way) - np.sin(here) * np.sin(arc)
    return (
        np.degrees(np.arctan2(polewards, np.sqrt(outwards * outwards + east * east))),
        (longitude + np.degrees(np.arctan2(east, outwards)) + 180.0) % 360.0 - 180.0,
        np.degrees(np.arctan2(np.cos(here) * np.sin(way), northwards)),
    )


@inlined
def beside(
    latitude: Numbers, longitude: Numbers, bearing: Numbers, at_latitude: Numbers, at: Numbers
) -> tuple[Numbers, Numbers]:
    """How far a nearby place is along the line from the first on `bearing`, and to its right."""
    distance, towards = course(latitude, longitude, at_latitude, at)
    off = np.radians(towards - bearing)
    return distance * np.cos(off), distance * np.sin(off)
