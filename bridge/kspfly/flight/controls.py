"""The four controls. Arrays of them end in an axis of length four, in this order."""

import numpy as np

CONTROL_NAMES = ("throttle", "stick_pitch", "stick_roll", "stick_yaw")
THROTTLE, PITCH, ROLL, YAW = range(4)

# Positive sticks are nose up, right wing down and nose right.
CONTROLS_LOW = np.array([0.0, -1.0, -1.0, -1.0])
CONTROLS_HIGH = np.ones(4)

MAX_DELAY_TICKS = 25  # the longest that the simulator can hold a command back
