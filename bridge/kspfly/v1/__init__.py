"""Generated from proto/kspfly/v1/ by scripts/generate_stubs.py."""
