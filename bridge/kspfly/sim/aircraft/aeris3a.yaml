# The stock Aeris 3A, without crew. Figures are derived from the game's part files; the
# inertia treats each part as a box. Positions are metres [forward, right, up].
format: 1
name: Aeris 3A
checked: true
mass: 5555
inertia: {roll: 8822, pitch: 21316, yaw: 28393, forward_up: -492}
part_inertia: {roll: 1933, pitch: 3280, yaw: 3795}
reaction_wheels: {roll: 10000, pitch: 10000, yaw: 10000}
fuel: {mass: 1200, position: [-0.886, 0, 0.015]}
engines: {type: wheesley, positions: [[-3.109, 0, 0.015]]}

surfaces:
  - name: canard
    mirrored: true
    area: 0.5
    origin: [3.224, 0.906, -0.258]
    centre: [3.035, 1.005, -0.272]
    dihedral: -7.42
    incidence: 0.32
    sweep: -7.59
    control: {axes: [pitch], share: 0.95, range: 15, rate: 25}
  - name: delta wing
    mirrored: true
    area: 2
    origin: [-1.256, 0.530, -0.291]
    centre: [-0.856, 1.725, -0.186]
    dihedral: 5
  - name: inner elevon
    mirrored: true
    area: 0.42
    origin: [-2.353, 1.478, -0.175]
    centre: [-2.800, 1.478, -0.175]
    dihedral: 4.98
    control: {axes: [pitch], range: 20, rate: 30}
  - name: outer elevon
    mirrored: true
    area: 0.3
    origin: [-2.353, 3.292, -0.019]
    centre: [-2.683, 3.292, -0.019]
    dihedral: 4.98
    control: {axes: [roll], range: 20, rate: 30}
  - name: tip fin
    mirrored: true
    area: 0.5
    origin: [-2.650, 4.139, 0.662]
    centre: [-2.850, 4.132, 0.736]
    dihedral: 95
    control: {axes: [yaw], share: 0.95, range: 15, rate: 25}

bodies:
  - name: cockpit
    origin: [1.789, 0, 0.015]
    lift_centre: [2.189, 0, 0.015]
    drag_centre: [2.989, 0, 0.015]
    faces: {front: [1.216, 0.2314], back: [0.002, 0], right: [2.686, 0.7603],
            left: [2.686, 0.7603], top: [2.787, 0.7412], bottom: [2.787, 0.7842]}
  - name: precooler
    origin: [0.677, 0, 0.015]
    faces: {front: [0, 0], back: [0, 0], right: [2.492, 0.7674],
            left: [2.492, 0.7674], top: [2.492, 0.7673], bottom: [2.492, 0.7673]}
  - name: intake fuselage
    origin: [-1.198, 0, 0.015]
    faces: {front: [0.506, 0.2689], back: [0.505, 0], right: [2.791, 0.791],
            left: [2.791, 0.791], top: [2.56, 0.7532], bottom: [2.56, 0.7718]}
  - name: engine
    origin: [-3.109, 0, 0.015]
    faces: {front: [0, 0], back: [1.213, 0.3324], right: [1.249, 0.7624],
            left: [1.249, 0.7624], top: [1.249, 0.7623], bottom: [1.249, 0.761]}
  - name: ladder
    origin: [1.981, -0.305, -0.515]
    pitch: 0.76
    faces: {front: [0.1103, 0.8446], back: [0.1103, 0.8441], right: [0.127, 0.6958],
            left: [0.127, 0.8519], top: [0.3433, 0.9603], bottom: [0.3433, 0.9583]}
  - name: nose gear
    origin: [3.454, 0, -0.485]
    pitch: 7.93
    faces: {front: [0.0973, 0.1514], back: [0.0973, 0.2434], right: [0.3902, 0.4039],
            left: [0.3902, 0.4039], top: [0.2921, 0.3657], bottom: [0.2921, 0.3858]}
  - name: main gear
    mirrored: true
    origin: [-0.350, 1.724, -0.315]
    faces: {front: [0.0973, 0.2434], back: [0.0973, 0.1514], right: [0.3902, 0.4039],
            left: [0.3902, 0.4039], top: [0.2921, 0.3657], bottom: [0.2921, 0.3858]}

# The length of the legs is an estimate.
gear:
  drag_area: 0.65
  wheels: [[3.45, 0, -1.4], [-0.35, 1.72, -1.4], [-0.35, -1.72, -1.4]]
