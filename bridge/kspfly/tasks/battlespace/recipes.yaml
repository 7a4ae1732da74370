maddpg: &ddpg
  - agent:
      network: {hidden: [64, 64], frequencies: [2, 9]}
      critic_hidden: [96, 96]
      teammate_width: 32
      discount: 0.985
      n_steps: 6
      target_rate: 0.06
      batch_size: 512
      steps_per_update: 512
      replay_size: 200_000
      warmup_steps: 20_000
      learning_rate: 2e-3
      actor_interval: 1
      entropy: 0.1
      final_entropy: 0.02
      team_spirit: 0.3
      exploration: 0.05
      final_exploration: 0.0
      advantage_scale: 0.3
    training: &training
      steps: 6_000_000
      worlds: 1024
      reset_interval: 3
      validation_episodes: 4000
      keep_by: win_rate
      task:
        ending: team
        # Nobody sees the bullets in flight, so a hit must mostly be paid for when it is fired.
        weights: {base_shot: 0.8, base_hit: 0, plane_shot: 1.0, plane_hit: 0.5, miss: 0,
          hit_taken: -0.5, base_hit_taken: -0.5, win: 10, loss: -5}
    evaluation: {episodes: 10_000}

  - when: {observation: team}
    training: {steps: 30_000_000, validations: 12}

iddpg: *ddpg

wqmix:
  agent: {network: {frequencies: [2, 9]}, batch_size: 128, steps_per_update: 1024, replay_size: 200_000}
  training: *training
  evaluation: {episodes: 10_000}

ppo:
  - agent:
      network: {hidden: [64, 64], frequencies: [2, 9]}
      critic_hidden: [96, 96]
      optimiser: soap
      epochs: 1
      batch_size: 2048
      learning_rate: 0.004
      discount: 0.985
      gae_lambda: 0.85
      entropy: 0.04
      final_entropy: 0.005
    training: *training
    evaluation: {episodes: 10_000}

  # Once it can aim, the result counts for more than the shots.
  - training:
      steps: 5_000_000
      validations: 0
      changes:
        - at: 0.2
          task:
            weights: {base_shot: 0.25, plane_shot: 0.25, plane_hit: 0.15, hit_taken: -0.15,
              base_hit_taken: -0.15}

  - when: {observation: team}
    agent.network.hidden: [96, 96]
    training.steps: 20_000_000
