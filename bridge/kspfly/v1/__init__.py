"""Generated from proto/kspfly/v1/bridge.proto by scripts/generate_stubs.py."""
