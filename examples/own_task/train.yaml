aircraft: trainer_jet.yaml  # read here, and sent to the bridge as data
agent: {network: {hidden: [32, 32]}, n_steps: 8}
training: {steps: 400000, validations: 4}
