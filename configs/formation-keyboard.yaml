# Rejoining from 2 km, behind a lead that is flown as on a keyboard.
#   kspfly eval formation --config configs/formation-keyboard.yaml
manoeuvres: keyboard
start_distance: 2000
start_at_distance: true
