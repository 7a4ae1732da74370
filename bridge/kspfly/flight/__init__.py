"""What every backend shares: telemetry, controls, frames and the autopilot."""
