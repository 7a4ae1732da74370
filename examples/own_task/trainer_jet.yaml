# A small jet with straight wings. It is made up, so there is no such craft in the game.
format: 1
name: Trainer jet
checked: false
mass: 2400
inertia: {roll: 2600, pitch: 7000, yaw: 9000}
part_inertia: {roll: 500, pitch: 900, yaw: 1200}
reaction_wheels: {roll: 5000, pitch: 5000, yaw: 5000}
fuel: {mass: 500, position: [0, 0, 0]}
engines: {type: juno, positions: [[-2.5, 0, 0]]}

surfaces:
  - {name: wing, mirrored: true, area: 1.5, origin: [0, 0.6, 0], centre: [-0.1, 2.2, 0.1], dihedral: 3, incidence: 1}
  - name: aileron
    mirrored: true
    area: 0.15
    origin: [-0.7, 3.2, 0.15]
    centre: [-0.8, 3.2, 0.15]
    control: {axes: [roll], range: 15, rate: 40}
  - name: tailplane
    mirrored: true
    area: 0.4
    origin: [-3.2, 0.3, 0.2]
    centre: [-3.4, 1.0, 0.2]
    control: {axes: [pitch], range: 15, rate: 40}
  - name: fin
    area: 0.5
    origin: [-3.2, 0, 0.5]
    centre: [-3.4, 0, 1.2]
    dihedral: 90
    control: {axes: [yaw], share: 0.5, range: 15, rate: 40}

bodies:
  - name: fuselage
    origin: [0, 0, 0]
    faces: {front: [1.2, 0.3], back: [1.2, 0.4], right: [6, 0.75], left: [6, 0.75], top: [6, 0.75], bottom: [6, 0.75]}
