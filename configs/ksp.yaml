# A bridge to the game:  kspfly serve --config configs/ksp.yaml
# 'doctor' and 'save-start' take this file too. docs/reference/settings.md lists every setting.
backend: ksp

# Only if kRPC's window shows another address or RPC port:
# krpc: 127.0.0.1:50000

# For a team whose aircraft keep their own names:
# ksp:
#   vessels: {lead: My jet, wingman_0: Left, wingman_1: Right}
