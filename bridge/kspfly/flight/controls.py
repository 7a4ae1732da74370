"""The controls. Arrays of them end in an axis of the four that fly, or of all seven."""

import numpy as np

CONTROL_NAMES = ("throttle", "stick_pitch", "stick_roll", "stick_yaw")
THROTTLE, PITCH, ROLL, YAW = range(4)

# Positive sticks are nose up, right wing down and nose right.
CONTROLS_LOW = np.array([0.0, -1.0, -1.0, -1.0])
CONTROLS_HIGH = np.ones(4)

# The gear is down above one half, and positive steering is to the right.
ALL_CONTROL_NAMES = (*CONTROL_NAMES, "gear", "brakes", "steering")
GEAR, BRAKES, STEERING = range(4, 7)
ALL_CONTROLS_LOW = np.array([*CONTROLS_LOW, 0.0, 0.0, -1.0])
ALL_CONTROLS_HIGH = np.ones(7)

MAX_DELAY_TICKS = 25  # the longest that the simulator can hold a command back
