# The settings outside `training` are those that the policy needs wherever it flies.
mpnn:
  view: graph
  shield: true
  agent:
    network: {width: 48, rounds: 2, repeats: 2, intents: true, deadlines: true, passes: 6}
    optimiser: soap
    batch_size: 64
    steps_per_update: 256
    replay_size: 150_000
    final_exploration: 0.7
    routine_share: 0.06
  training:
    steps: 3_200_000
    worlds: 256
    reset_interval: 2
    validations: 2
    validation_episodes: 256
    task:
      map: varied
      drones: 14
      # Delays add up to the cost less its lower bound, and come when they are caused.
      weights: &delays {arrival: 0, move: 0, wait: 0, collision: 0, delay: -1}

wqmix:
  view: local
  training: &local
    steps: 3_000_000
    worlds: 384
    reset_interval: 2
    validations: 6
    validation_episodes: 512
    task: {map: mixed, drones: 10, weights: *delays}

ppo:
  view: local
  agent: {batch_size: 2048, entropy: 0.02, final_entropy: 0.002}
  training: *local
