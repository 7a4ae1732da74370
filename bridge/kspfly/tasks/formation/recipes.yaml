maddpg: &ddpg
  - training: {episode_seconds: 90}

  # Harder than the task, so that one policy serves every shape, team and lead.
  - &harder
    when: {modelled: true}
    training:
      validations: 1
      validation_episodes: 32
      validation_seconds: 90
      task:
        shape: [wedge, wedge, echelon, line_abreast, trail]
        # An order in mid-episode would come as a surprise, and drown what the actions earned.
        start_ordered: 0.6
        break_share: 0.12
        manoeuvres: [smooth, smooth, smooth, smooth, smooth, smooth, smooth, smooth, straight, sprint, keyboard]
        start_distance: [0, 0, 0, 10, 30, 30, 100, 200, 300, 300, 600, 2000]
        variation: {spread: 0.1, delay_ticks: [0, 5], extra_ticks: [0, 1], authority_error: 1.5}

  # Most of a team are of one type, or too few teams would share a very low or a very high speed.
  - &any_aircraft
    when:
      modelled: true
      given: {aircraft: false, aircraft_by_role: false, altitude: false, mach: false, lead: false}
    training.task:
      anywhere: true
      aircraft: generated
      aircraft_by_role: {wingman_0: generated}
      generated:
        count: 192
        mass: [1200, 150_000]
        wing_loading: [150, 2000]
        static_margin: [0.003, 0.1]
        thrust_to_weight: [0.4, 3.2]
        control_power: [0.3, 1.4]
        inertia: [0.7, 5]
        fin: [0.4, 1.5]
        drag: [1, 8]

  - when: {modelled: true}
    agent:
      network: {activation: silu}
      critic_hidden: [256, 128]
      neighbours: 2
      layer_norm: true
      quantiles: 8
      huber: 0.01
      action_scale: 4
      noise_correlation: 0.7
      optimiser: soap
      precision: medium
      learning_rate: 0.003
      discount: 0.98
      n_steps: 3  # with more, the critic blames an action for the noise that follows it
      target_rate: 0.2
      batch_size: 192
      steps_per_update: 320
      replay_size: 50_000
    training: {worlds: 256, steps: 600_000}

  - when: {modelled: true, fine_tuning: false}
    training:
      steps: 2_400_000
      # Any sooner, and a beginner would learn to hang back.
      changes: &more_danger [{at: 0.25, task: {weights: {danger: 7}}}]

  - when: {modelled: true, agent.network.shared: true}
    training.task.wingmen: 7

iddpg: *ddpg

ppo:
  - training: {episode_seconds: 90}
  - *harder
  - *any_aircraft
  - when: {modelled: true}
    agent:
      network: {hidden: [128, 128], noise: 0.45}
      most_noise: 0.45
      optimiser: soap
      epochs: 1
      rollout_steps: 16
      batch_size: 2048
      learning_rate: 0.003
      discount: 0.988
      gae_lambda: 0.87
    training: {worlds: 256, steps: 600_000, task: {wingmen: 7}}

  - when: {modelled: true, fine_tuning: false}
    agent: {actor_rate: 0.6, entropy: 0.02, final_entropy: 0}
    training: {steps: 5_000_000, changes: *more_danger}
