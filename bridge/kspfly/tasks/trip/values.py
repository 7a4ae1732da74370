"""The tuned numbers of the trip's navigator, from the take-off to the stop, and of its pilot.

The shipped policy learned to follow goals that came from these. A gradient or a slope is height
over distance. A ratio times a speed is the speed that it stands for.
"""

import math

# Accepting a trip.
RUNWAY_MARGIN = 1.05  # times the approach speed, and times the take-off run
FUEL_MARGIN = 1.1  # times the distance
FUEL_RESERVE = 40_000.0  # m, for the climb and a go-around
LEAST_SIDESLIP = 3.0  # degrees that full rudder must be able to hold
LEAST_ROLL = 0.3  # rad/s² of authority, with less of which the pilots overshoot every bank
LEAST_YAW = 0.05  # the same, for a nose that no fin pulls round a turn
NEAR_ENOUGH = 15_000.0  # m from the runway, within which no flight is refused for its fuel
UNKNOWN_APPROACH_SPEED = 70.0  # m/s, until it has been measured

# The take-off.
MOST_ASKEW = 20.0  # degrees off the runway's heading, as it stands
RUN_DOWN_SECONDS = 4.0  # for which the engines go on pushing once it is given up
# A nose that has risen by no more than its springs allow, after so much pulling, is counted on to
# rise only if the rest of the runway brings this many times the dynamic pressure.
SPRING_PITCH, PULLING_SECONDS, PRESSURE_IN_HAND = 1.5, 4.0, 4.5  # degrees, s, a factor
LIFT_OFF_HEIGHT = 3.0  # m beneath the wheels, from which it counts as flying
CLIMB_LEAD = 8.0  # m/s by which the climb that is asked for may then exceed its own; half on final
GEAR_HEIGHT = 20.0  # m beneath the wheels, at which the gear comes up
CLEAR_HEIGHT = 150.0  # m above a runway, below which it keeps to the centre line

# On the way.
EN_ROUTE_BANK = 45.0  # degrees at most; less when it is low, slow or diving
PLANNED_BANK = 40.0  # degrees, for which turns are laid out, so that there is bank to spare
TRACK_GAIN = 0.35  # 1/s, from the error in its track to its rate of turn
USUAL_ROLL, LEAST_ROLL_RATE = 20.0, 1.5  # degrees/s: until it is measured, and at the least
LAGGING_BANK, LAGGING_SECONDS = 8.0, 2.0  # degrees short, for so long: it rolls as fast as it will
EN_ROUTE_CLIMB = 35.0  # m/s at most, up or down
CLIMB_EFFORT = 0.7  # of its spare thrust, so that it keeps its speed
STEEPEST_CLIMB = 0.2  # a gradient
DRAG_SECONDS = 2.5  # over which the drag is averaged for those
CLIMB_SPEED_RATIO = 1.8  # of the approach speed; what it has beyond that is traded for height
SLOW_SPEED_MARGIN = 1.15  # times its slowest speed for climbing: the least that it is asked for
DESCENT = 0.08  # a gradient
ALTITUDE_GAIN = 0.09  # 1/s, from the error in its altitude to its rate of climb
# m from its altitude at which a climb or descent begins, and ends, so that phases do not flicker.
OFF_ALTITUDE, AT_ALTITUDE = 150.0, 30.0
OVERHEAD = 400.0  # m from a place, at which it has been flown over

# The cruise.
HIGHEST_CRUISE, SURE_ALTITUDE = 9000.0, 3000.0  # m; most jets can hold the second
CEILING_SHARE = 0.75  # of the height up to which a modelled aircraft flies with ease
LEAST_CLIMB = 0.04  # a gradient, below which it climbs no further
CRUISE_SPEED_RATIO, FASTEST_CRUISE = 2.5, 250.0  # of the approach speed, and m/s: a frugal guess
CRUISE_PRESSURE = 25_000.0  # Pa, beyond which it does not hurry
WARY_PRESSURE = 6000.0  # Pa, likewise, if it is unstable: faster, it departs between two steps
PUSHING, NOSE_UP = -0.015, 2.5  # the stick and the degrees of attack, in level flight, that show it
KEPT_FUEL = 0.5  # of what it sets out with, which hurrying must leave for the way back
HASTENING, EASING, PACE_LEAD = 3.0, 1.0, 25.0  # m/s², m/s², and m/s beyond its speed at most

# Holding and circling, as commanded.
HOLDING_HEIGHT = 1000.0  # m above an airfield, to which it climbs unless it is given an altitude
CIRCLING_BANK = 30.0  # degrees
CREEPING = 5.0  # m/s, below which one that is found on the ground is simply held

# High ground.
TERRAIN_CLEARANCE, CIRCUIT_CLEARANCE = 300.0, 150.0  # m: on the way, and at the gate
LEAST_CLEARANCE = 60.0  # m; if a climb would leave less, it turns away instead
ESCAPE_BANK, ESCAPE_EFFORT, ESCAPE_SPEED_RATIO = 50.0, 0.9, 1.3  # then; as those on the way
SCAN_SECONDS = 3.0  # from one look along the route to the next
FLOOR_SINK = 12.0  # m/s at which a peak is forgotten that the points of a scan no longer meet

# The circuit, which ends at the gate of the final approach.
CIRCUIT_SPEED_RATIO = 1.1  # of the approach speed
UNHURRIED_SPEED = 60.0  # m/s up to which a slow aircraft flies faster, if its drag can slow it
CIRCUIT_BANK = 26.0  # degrees, which set the radius
LEAST_RADIUS = 800.0  # m, of any planned turn
LINE_SECONDS = 9.0  # in which it makes for a line or a circle
MOST_INTERCEPT = 35.0  # degrees, at which it meets the centre line
REPLANNING = 0.12  # of the approach speed, by which that may change before the circuit does
MOST_LAPS = 1.25  # after which an aircraft that cannot make the gate gets a wider circuit
MOST_CIRCUITS = 5  # each wider than the last, up to four times the first

# The final approach and the landing.
GLIDE_SLOPE = math.tan(math.radians(3.0))
SHALLOWEST_SLOPE = 0.033  # for a clean aircraft, which would gather speed on that
EASY_SLOPE, STEEPEST_SLOPE = 0.045, 0.085  # beyond which it tries other approaches, and refuses
METRES_FOR_SLOPE = 2e6  # of route that a steeper final approach is as bad as, for each unit
STRETCHES = (1.0, 1.6, 2.5, 4.0)  # of its length, which lift the circuit over high ground
SLOPE_ROOM = 0.012  # by which it may be above the glide path at the gate
PATH_GAIN = 0.2  # 1/s, from its height above the glide path to its rate of sink
BOUNCE_HEIGHT = 1.5  # m beneath the wheels, from which it flares again
STANDSTILL = 0.3  # m/s
FASTEST_SINK = 4.3  # m/s on the glide path, which a guard bears at any angle of attack

# The systems.
AIRBRAKES_OUT, AIRBRAKES_IN = 8.0, 2.0  # m/s too fast
FLAP_SPEED_RATIO = 2.0  # of the approach speed; faster, their pitching can tumble a light jet
BRAKING_MARGIN = 1.5  # times the braking that would just do; if the wheels lack it, all else helps
REVERSE_THROTTLE = 0.85  # which a guard does not take for a take-off
REVERSING_SECONDS = 2.0  # that reversers take to come out
REVERSING_LOSS = 0.5  # m/s² of braking, at which they are given up
REVERSING_SPEED, STOWING_SPEED = 25.0, 3.0  # m/s, at which they go to idle, and all goes back in

# Gliding.
DEAD_SECONDS = 4.0  # with the throttle open and no thrust
LAST_FUEL = 0.002  # of its mass; so little would not get it round a circuit
LAST_SECONDS = 5.0  # from the aim, within which a powered approach is finished with no power
THIN_AIR = 0.25  # kg/m³, below which that is put down to the air
GLIDE_SPEED_RATIO, GLIDE_SPEED_MARGIN = 1.25, 18.0  # of the approach speed, and m/s beyond it
FLARE_SPEED = 60.0  # m/s that the flare takes, for each unit of the glide's gradient
ARRIVAL_RATIO = 1.1  # of the approach speed, at its end
GLIDE_BANK = 200.0  # degrees for each unit of its gradient, of planned turns
STEEPEST_GLIDE, ZOOM = 0.5, 0.15  # gradients; by the second it trades speed for height
GLIDE_RESOLVE = 0.25  # of its reach, by which another plan must be better than the present one
GLIDE_PULL, GLIDE_LEAD = 1.5, 2.0  # m/s² of the flare, and s by which a pilot lags in it
GLIDE_ALLOWANCE, TURNING_DRAG = 1.15, 1.3  # times its drag: to be safe, and in those turns
GLIDE_MEAN_SECONDS = 8.0  # over which that is averaged
SHORT_FINAL, AMPLE_FINAL = 14.0, 42.0  # s to line up in: at the least, and if it has the height
GLIDE_FLOAT_SECONDS = 4.0  # from the end of that pull to the touchdown
GLIDE_AIM = 600.0  # m by which it aims further in, where the runway has them to spare
GLIDE_ENDS = 70.0  # s from the runway, within which a guard lets it come low
GEAR_LEAD = 11.0  # s before the ground, at which the gear comes down at the latest
# It gives up if it can glide less than these shares of the way: at any height, and below so many m.
HOPELESS, OUT_OF_REACH, DECISION_HEIGHT = 0.4, 0.75, 800.0

# Diverting, and giving up.
MOST_GO_AROUNDS = 3  # at one runway, if there is a longer one
GRASS = 250.0  # m beyond the end, which will do after those if there is none
LAST_APPROACH = MOST_GO_AROUNDS + 2
FAR_TOO_SHORT = 1.4  # times a runway's length: a landing distance that no luck makes up for
# What it may fly without coming any nearer: metres, laps, and metres for each of climb or descent.
ASTRAY, ASTRAY_LAPS, ASTRAY_FOR_HEIGHT = 100_000.0, 3.0, 100.0
CLIMB_AWAY_SECONDS = 120.0  # after which one that is still low will get no higher

# Measuring an aircraft in flight.
MEAN_SECONDS, FUEL_MEAN_SECONDS = 4.0, 15.0  # over which measurements are averaged
LIFT_POWER = 1.35  # the game's wings lift as about this power of the speed, below Mach 0.5
SLOW_ATTACK = 11.0  # degrees, at its slowest speed for climbing; or one more than on the approach
SLOW_STICK = 0.2  # of stick beyond that of the approach, likewise
STALLED_ATTACK = 22.0  # degrees, beyond which nothing is learned
NEAR_APPROACH_RATIO = 1.15  # of the approach speed, below which that can be measured well
AMPLE_SPEED = 150.0  # m/s, beyond which more speed would not spare the stick
LEAST_USAGE = 0.4  # of the approach's angle of attack; less gives only a bound on its speed

# The scripted pilot.
PILOT_ROLL_RATE = 25.0  # degrees/s
PILOT_UPSET_BANK = 70.0  # degrees, beyond which it rolls as fast as the autopilot can
# The game can overstate the roll authority, and an airliner would then weave on final. So with an
# aircraft that it measures, it multiplies its roll rate and its error in bank by this.
PILOT_ROLL_GAIN = 2.0
PILOT_MOST_LEAD = 40.0  # degrees that this may add to the bank
