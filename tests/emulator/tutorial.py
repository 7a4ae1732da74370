"""An ordinary kRPC script, which knows nothing of kspfly: take off, and climb to 300 m."""

import json
import sys

import krpc

port = int(sys.argv[1])
conn = krpc.connect(
    name="Tutorial",
    rpc_port=port,
    stream_port=port + 1,
    use_pregenerated_stubs=sys.argv[2] == "stubs",
)
vessel = conn.space_center.active_vessel
control = vessel.control
flight = vessel.flight(vessel.orbit.body.reference_frame)
ut = conn.add_stream(getattr, conn.space_center, "ut")
speed = conn.add_stream(getattr, flight, "speed")
altitude = conn.add_stream(getattr, vessel.flight(), "mean_altitude")
pitch = conn.add_stream(getattr, vessel.flight(), "pitch")
parked = vessel.situation.name
started = ut()

control.sas = False
control.brakes = True
control.throttle = 1.0
control.activate_next_stage()
control.brakes = False
while altitude() < 300 and ut() < started + 120:
    # Gentle enough to bear seconds of delay on a busy machine.
    control.pitch = max(0.1, min(0.4, 0.4 - 0.01 * pitch()))
    with ut.condition:
        ut.wait(1.0)
control.gear = False
conn.krpc.paused = True

try:
    stall = flight.stall_fraction
except RuntimeError as error:
    stall = str(error)

report = {
    "client": krpc.__version__,
    "server": conn.krpc.get_status().version,
    "name": vessel.name,
    "situations": [parked, vessel.situation.name],
    "altitude": altitude(),
    "speed": speed(),
    "speed_in_default_frame": vessel.flight().speed,
    "fuel": vessel.resources.amount("LiquidFuel"),
    "spool": vessel.parts.engines[0].throttle,
    "torque": vessel.available_torque[0],
    "stall": stall,
}
print(json.dumps(report))
conn.close()
