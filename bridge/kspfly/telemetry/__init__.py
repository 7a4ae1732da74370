"""Flight logs: recording, reading, exporting and showing them. See docs/telemetry.md."""
