# The recipe of the pretrained `cruise`: targets and starts from all over the Aeris's envelope.
#   kspfly train cruise --config configs/cruise-wide.yaml
agent:
  network: {relative: true, hidden: [128, 128]}
  discount: 0.97
  n_steps: 8
  gap: 0.5
  huber: 0.3
  target_rate: 0.03
  optimiser: adam
  learning_rate: 0.002
  exploration_share: 0.3
  final_exploration: 0.08
  batch_size: 512
  steps_per_update: 512
  replay_size: 600_000
  warmup_steps: 30_000
training:
  steps: 8_000_000
  worlds: 1024
  episode_seconds: 50
  reset_interval: 50
  validations: 4
  validation_episodes: 256
  task:
    reward: decoupled
    roam: {altitude: [200, 11000], far_starts: 0.2}
    start: {altitude: [-300, 300], mach: [-0.1, 0.07]}
