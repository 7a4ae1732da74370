# UNCHECKED: a twin-jet airliner laid out from stock parts, never compared with the game.
# The wings, control surfaces and engines use the parts' own figures. Their places, the
# inertia and the bodies' faces are estimates. Positions are metres [forward, right, up].
format: 1
name: Twin-jet airliner (unchecked)
checked: false
mass: 42000
inertia: {roll: 390000, pitch: 1650000, yaw: 1950000, forward_up: -35000}
part_inertia: {roll: 75000, pitch: 130000, yaw: 150000}
reaction_wheels: {roll: 20000, pitch: 40000, yaw: 40000}  # Mk3 cockpit
fuel: {mass: 9000, position: [-0.3, 0, -0.5]}
engines: {type: goliath, positions: [[0.5, 4.6, -1.3], [0.5, -4.6, -1.3]]}

surfaces:
  - name: FAT-455 main wing, inner
    mirrored: true
    area: 7.8
    origin: [1.4, 1.9, -0.6]
    centre: [0.6, 5.4, -0.35]
    dihedral: 4
    incidence: 2
  - name: FAT-455 main wing, outer
    mirrored: true
    area: 7.8
    origin: [0.2, 6.5, -0.3]
    centre: [-0.8, 10.0, -0.05]
    dihedral: 4
    incidence: 2
  - name: FAT-455 control surface, aileron
    mirrored: true
    area: 0.86
    origin: [-2.6, 12.0, 0.1]
    centre: [-3.0, 12.0, 0.1]
    dihedral: 4
    incidence: 2
    control: {axes: [roll], range: 15, rate: 25}
  - name: FAT-455 tail fin, tailplane
    mirrored: true
    area: 2.69
    origin: [-12.5, 1.0, 0.9]
    centre: [-13.5, 3.2, 0.9]
    control: {axes: [pitch], share: 0.37, range: 15, rate: 25}
  - name: FAT-455 tail fin
    area: 2.69
    origin: [-12.0, 0, 1.7]
    centre: [-13.0, 0, 3.9]
    dihedral: 90
    control: {axes: [yaw], share: 0.37, range: 15, rate: 25}

bodies:
  - name: Mk3 cockpit
    origin: [10.5, 0, 0.3]
    faces: {front: [10.4, 0.45], back: [0, 0], right: [9.5, 0.72],
            left: [9.5, 0.72], top: [9.0, 0.7], bottom: [9.0, 0.78]}
  - name: Mk3 cabins and tanks
    origin: [0, 0, 0.3]
    faces: {front: [0.2, 0.9], back: [0.2, 0.9], right: [62, 0.85],
            left: [62, 0.85], top: [55, 0.8], bottom: [55, 0.8]}
  - name: tail cone
    origin: [-11.5, 0, 0.5]
    faces: {front: [0, 0], back: [10.4, 0.4], right: [12, 0.72],
            left: [12, 0.72], top: [11, 0.7], bottom: [11, 0.7]}
  - name: J-90 Goliath
    mirrored: true
    origin: [1.5, 4.6, -1.3]
    faces: {front: [5.2, 0.7], back: [5.2, 0.55], right: [9.5, 0.74],
            left: [9.5, 0.74], top: [9.3, 0.74], bottom: [9.3, 0.74]}

gear:
  drag_area: 3.0
  wheels: [[10, 0, -3.4], [-0.8, 3.2, -3.4], [-0.8, -3.2, -3.4]]
