maddpg: &ddpg
  - training: {episode_seconds: 60}

  # Harder than the task, so that one policy serves every shape, team and lead.
  - when: {backend: sim}
    training: &harder
      steps: 600_000
      validations: 5
      worlds: 96
      validation_episodes: 96
      validation_seconds: 100
      task:
        shape: [wedge, wedge, echelon, line_abreast, trail]
        manoeuvres: [smooth, keyboard]
        start_distance: [30, 100, 200, 300, 300, 2000]
        variation: {spread: 0.2, delay_ticks: [0, 5], extra_ticks: [0, 1]}

  - when: {backend: sim, agent.network.shared: true}
    training.task.wingmen: 4

iddpg: *ddpg

ppo:
  - training: {episode_seconds: 60}
  - {when: {backend: sim}, training: *harder}
  - when: {backend: sim}
    training: {steps: 1_000_000, worlds: 256}
