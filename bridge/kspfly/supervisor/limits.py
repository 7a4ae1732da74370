"""The one set of limits, and the words for crossing them."""

from enum import IntEnum

CLEARANCE = 100.0  # m above the surface, which the autopilot keeps
LOOKAHEAD = 8.0  # s; it is a danger to be below half the clearance within this
UPSET_BANK, UPSET_PITCH = 95.0, 45.0  # degrees
ZOOM = 80.0  # m/s of climb, at which it is not yet out of an upset
STALL_ATTACK = 21.0  # degrees; the autopilot pulls up to 18
# Of the angle of attack that level flight would take: roomy, just enough, and too much.
EASY, SLOW, TOO_SLOW = 6.0, 10.0, 15.0
# The same three in pitch stick, which a very stable aircraft runs out of before its wings stall.
EASY_STICK, SLOW_STICK, TOO_SLOW_STICK = 0.7, 0.88, 1.05
# An aircraft that is unstable, or that takes more push than this to fly level, rears up for good
# before it stalls. So its angles of attack count for this much more.
PUSHING, WARINESS = -0.15, 1.3
# Of the climb that clears the ground ahead: none to speak of, a danger, and too much to count on.
CLEAR, RISING, STEEP = 0.005, 0.02, 0.06
# Pa of dynamic pressure: a danger, at Mach 2.2 near the sea, and the most that is made for. Beyond
# that a twitch of the stick pulls tens of g, and the game's parts begin to overheat.
TOO_FAST, FASTEST = 350_000.0, 280_000.0

# A pilot is losing control beyond these.
MOST_LOAD, MOST_SIDESLIP = 8.0, 15.0  # g, degrees
MOST_SIDE_LOAD = 400_000.0  # degrees of sideslip, times Pa; a fast jet departs after a few
MOST_PITCHING, MOST_ROLLING = 8.0, 60.0  # degrees/s, RMS about their mean
MOST_NODDING = 4.5  # the same in pitch, for an unstable aircraft, and for one that counts as calm
SWING_SECONDS = 3.0
# An unstable aircraft is soon past saving, so it is judged by where it is going: by the angle of
# attack that it will have in these seconds, and by the yaw stick that its sideslip will take.
DEPARTING_SECONDS, LEAST_ATTACK, DEPARTING_STICK = 0.4, -5.0, 0.2
LATE_SHARE = 0.35  # of the silence that any agent is allowed, after which a guarded one is late

# The calm that a hand-back to the agent waits for. It doubles whenever the agent soon fails again.
FIRST_WAIT, LONGEST_WAIT, SOON = 2.0, 120.0, 60.0  # s
DODGING_WAIT = 6.0  # s; a sluggish jet is still banked from its dodge well after it is clear

# On and near a runway.
STOPPED = 0.5  # m/s
FLARE_HEIGHT = 8.0  # m under the wheels, below which a landing is safer finished than given up
BOUNCE = 1.0  # m
MOST_SINK = 5.0  # m/s, that a flare can still take away and that the gear still bears
MOST_SWERVE = 12.0  # degrees off the runway's heading, at speed
LOOPING, SPINNING = 40.0, 90.0  # degrees/s of yaw on the wheels: a danger, and a loss
OPEN_GROUND = 270.0  # m of level grass that is counted on around a runway

# The last resort.
IMPACT_SECONDS = 2.5  # whoever flies
TRYING_SECONDS = 4.0  # for which the autopilot is given the benefit of the doubt
LOSING_SECONDS = 10.0  # to the ground, after that
TUMBLING_SECONDS = 25.0  # of trying in vain, at any height
DEAF_SECONDS = 1.2  # for which it turns against full stick, or its sticks are not as we set them
GLIDING_SECONDS = 60.0  # left to an aircraft that sinks at full power


class Reason(IntEnum):
    """Why the autopilot has an aircraft. Logs store these numbers."""

    NONE = 0
    GROUND = 1
    STALL = 2
    UPSET = 3
    HIGH_GROUND = 4
    LOSING_CONTROL = 5
    OUTSIDE_TRAINING = 6
    TOO_NEAR = 7
    LATE = 8
    TOO_FAST = 9


GUARD = "guard"  # the detail that holds a Reason for each aircraft
REASONS = (
    "",
    "the ground is near",
    "a stall is near",
    "the aircraft is upset",
    "there is high ground ahead",
    "the pilot is losing control",
    "the flight is outside the policy's training",
    "another aircraft is too near",
    "the pilot's steps come late",
    "the aircraft is too fast for air this thick",
)


class Loss(IntEnum):
    """Why only a pause is left."""

    NONE = 0
    IMPACT = 1
    SINKING = 2
    TUMBLING = 3
    STRIKE = 4
    OFF_THE_RUNWAY = 5
    DEAF = 6


LOSSES = (
    "",
    "was about to hit the ground",
    "cannot hold its height",
    "is out of control",
    "was about to touch the ground in a way that would break it",
    "was about to run off the airfield",
    "does not answer its controls. Check that no other mod holds them",
)
