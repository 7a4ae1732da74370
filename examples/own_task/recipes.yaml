# How this task trains well.
dqn:
  agent: {network: {hidden: [32, 32]}, steps_per_update: 64, batch_size: 128, target_rate: 0.05}
  training: {steps: 300000, worlds: 64, validations: 4}
