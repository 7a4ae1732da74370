ppo:
  - training: {episode_seconds: 75, validation_seconds: 300, task: {reach: {altitude: 1200, heading: 120}}}

  # Harder than most real aircraft and than the game, so that the policy has room to spare.
  - when: {backend: sim}
    training:
      worlds: 2048
      reset_interval: 32
      validation_episodes: 256
      validations: 1
      task:
        upsets: {bank: 0.35, pitch: 0.25, slow: 0.15}
        variation:
          {delay_ticks: [0, 6], extra_ticks: [0, 2], stick_bias: 0.01, authority_error: 2, rate_noise: 0.4}

  - when: {fine_tuning: true}
    training: {never_lower: [success], never_higher: [crashes]}

  - when: {backend: sim, fine_tuning: true}
    training: {steps: 3_000_000, worlds: 1024}

  - when: {backend: sim, fine_tuning: false}
    agent:
      network: {hidden: [128, 128], noise: 0.35}
      optimiser: soap
      epochs: 1
      batch_size: 2048
      learning_rate: 0.003
      actor_rate: 0.6
      discount: 0.96
      trace: 0.88
      entropy: 0.025
      final_entropy: 0.005
    training:
      steps: 14_000_000
      task:
        aircraft: generated
        generated:
          count: 384
          wing_loading: [230, 2000]
          static_margin: [-0.03, 0.08]
          thrust_to_weight: [0.3, 2.2]
          control_power: [0.25, 1.3]
          inertia: [0.7, 3]
          fin: [0.25, 1.3]
