# The published agent: a 4-8-9 tanh network and plain Q-learning, kept as it ends.
dqn:
  agent:
    network: {hidden: [8], activation: tanh, squash_inputs: true, dueling: false}
    double: false
    n_steps: 1
    gap: 0
    # Not published, so these are the usual ones.
    discount: 0.99
    huber: 1.0
    exploration: 1.0
    steps_per_update: 128
  training:
    steps: 1_800_000
    validations: 0
    changes:
      - {at: 0.5, task: {weights: {pitch: 10, roll: 2.5, altitude: 20, speed: 2}}}
