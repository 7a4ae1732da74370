# The recipe by which the pretrained `trip` went on from a default run, and gained a memory.
# scripts/train_pilots.py adds imported jets, and redesigns of them, to the generated ones.
#   kspfly train trip --config configs/trip-long.yaml --policy RUN
agent:
  network: {memory: 32}
  optimiser: soap
  precision: low
  lag: true
  rollout_steps: 16
  epochs: 1
  batch_size: 4096
  learning_rate: 0.0015
  actor_rate: 0.5
  critic_warmup: 0.01
  actor_warmup: 0.02
  discount: 0.97
  gae_lambda: 0.88
  entropy: 0.008
  final_entropy: 0.0
  action_penalty: 0.02
training:
  steps: 140_000_000
  worlds: 8192
  episode_seconds: 60
  validations: 0
  task:
    aircraft: generated
    generated:
      count: 256
      wing_loading: [450, 4000]
      static_margin: [-0.025, 0.1]
      thrust_to_weight: [0.3, 2.2]
      control_power: [0.12, 1.3]
      inertia: [0.7, 3]
      fin: [0.12, 1.3]
      drag: [0.6, 3]
    practice: {rolling: 0.2, final: 0.32, anywhere: 0.28, gliding: 0.14}
    variation: {wobble: 0.5}
    weights: {movement: 0.07}
