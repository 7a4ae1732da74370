# A small jet with straight wings. It is made up, so there is no such craft in the game.
format: 2
name: Trainer jet
checked: false
mass: 2400
inertia: {roll: 2600, pitch: 7000, yaw: 9000}
part_inertia: {roll: 500, pitch: 900, yaw: 1200}
reaction_wheels: {roll: 5000, pitch: 5000, yaw: 5000}
fuel: {mass: 500, position: [0, 0, 0]}

engines:
  - name: juno
    origin: [-2.5, 0, 0]
    thrust: 20000
    specific_impulse: 6400
    spool_up: 0.12
    spool_down: 0.5
    mach_curve: [[0, 1], [0.44, 0.897], [1, 1, 0.1989], [1.3, 1.03], [2, 0.68, -1.066],
                 [2.4, 0]]
    density_curve: [[0, 0, 0.7449], [0.072, 0.13, 2.075], [0.16, 0.28, 1.464],
                    [0.42, 0.578, 0.9369], [1, 1, 0.553]]

surfaces:
  - name: wing
    origin: [0, 0.6, 0]
    mirrored: true
    area: 1.5
    centre: [-0.1, 2.2, 0.1]
    normal: [-0.01745, -0.05233, 0.99848]
  - name: aileron
    origin: [-0.7, 3.2, 0.15]
    mirrored: true
    area: 0.15
    centre: [-0.8, 3.2, 0.15]
    control: {roll: -1.6, range: 15, rate: 40}
  - name: tailplane
    origin: [-3.2, 0.3, 0.2]
    mirrored: true
    area: 0.4
    centre: [-3.4, 1, 0.2]
    control: {pitch: -1, range: 15, rate: 40}
  - name: fin
    origin: [-3.2, 0, 0.5]
    area: 0.5
    centre: [-3.4, 0, 1.2]
    normal: [0, -1, 0]
    control: {yaw: 1, share: 0.5, range: 15, rate: 40}

bodies:
  - name: fuselage
    origin: [0, 0, 0]
    faces: {front: [1.2, 0.3], back: [1.2, 0.4], right: [6, 0.75], left: [6, 0.75],
            top: [6, 0.75], bottom: [6, 0.75]}

gear:
  drag_area: 0.3
  wheels:
    - {position: [2, 0, -1.2], steering: 30}
    - {position: [-0.4, 1.1, -1.2], mirrored: true, brake_force: 5000}
