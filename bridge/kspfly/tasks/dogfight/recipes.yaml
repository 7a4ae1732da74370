kickstart:
  - agent:
      network: {noise: 0.5}
      optimiser: soap
      imitation: 0.04
      critic_warmup: 0.055
      rollout_steps: 32
      epochs: 1
      batch_size: 2048
      learning_rate: 0.003
      actor_rate: 0.5
      discount: 0.99
      gae_lambda: 0.95
      team_spirit: 1
      noise_correlation: 0.85
      entropy: 0.02
      final_entropy: 0.002
    training:
      keep_by: win_rate
      validation_seconds: 480
      task:
        ending: early
        # Trading one plane for another pays nothing. What pays is to be left to attack the base.
        weights: {base_hit: 0.3, plane_hit: 1, miss: 0, win: 10, hit_taken: -1, death: 0,
          accident: -4}

  - &on_the_simulator
    when: {modelled: true}
    training:
      steps: 5_000_000
      worlds: 256
      validation_episodes: 200
      validations: 6
      task: {variation: {spread: 0.1, delay_ticks: [0, 4]}}
    evaluation: {episodes: 1000}

  - when: {modelled: true}
    training:
      steps: 13_000_000
      worlds: 512
      reset_interval: 5
      validations: 0
      changes: [{at: 0.04, task: {played_out: 0.05}}]
    evaluation: {episodes: 200}

maddpg: &ddpg
  - agent:
      network: {hidden: [64, 64]}
      critic_hidden: [96, 96]
      teammate_width: 32
      discount: 0.96
      n_steps: 4
      target_rate: 0.06
      batch_size: 512
      steps_per_update: 256
      replay_size: 200_000
      warmup_steps: 20_000
      learning_rate: 2e-3
      actor_interval: 1
      entropy: 0.1
      final_entropy: 0.02
      team_spirit: 0.3
      saturation: 1e-3
      exploration: 0.4
      final_exploration: 0.1
    training: &paid_for_aiming
      keep_by: win_rate
      validation_seconds: 480
      task:
        ending: early
        blue: instinct  # against `ace`, a beginner learns only to flee
        # Large, or actions would differ by less than the critic's noise.
        weights: {aim: 0.7, base_hit: 2, plane_hit: 12, miss: 0, win: 50, hit_taken: -8,
          death: -15, accident: -60}

  - *on_the_simulator

iddpg: *ddpg

ppo:
  - agent: {network: {hidden: [64, 64]}, critic_hidden: [96, 96], discount: 0.96}
    training: *paid_for_aiming
  - *on_the_simulator
