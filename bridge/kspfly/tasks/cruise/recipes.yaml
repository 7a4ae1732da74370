dqn:
  # Nearly the median error. Its rewards are bounded, and what sets actions apart is small.
  - agent: {huber: 0.01}
    training: {episode_seconds: 60}

  # Harder than the task, so that the policy has room to spare, and suits the game.
  - when: {modelled: true}
    training.task:
      start: {altitude: [-350, 350], mach: [-0.15, 0.05], heading: [-25, 25], bank: [-25, 25]}
      variation: {spread: 0.2, stick_bias: 0.003, delay_ticks: [0, 6], extra_ticks: [0, 2]}

  # Values spread no faster than the target network follows, and SOAP is steady enough for haste.
  - when: {modelled: true, fine_tuning: false, given.aircraft: false}
    agent:
      network: {hidden: [64, 64]}
      optimiser: soap
      learning_rate: 0.006
      target_rate: 0.2
      huber: 0.005
      batch_size: 512
      steps_per_update: 512
      replay_size: 100_000
      final_exploration: 0.1
      exploration_share: 0.15
    training: {steps: 1_800_000, worlds: 512, validations: 2}

  # A reward that looks ahead by itself allows a short horizon, which learns soonest. With one
  # aircraft to learn from, only long episodes show it the settled flight that it is to hold.
  - when: {live: true, fine_tuning: false}
    agent: {discount: 0.8, n_steps: 3, target_rate: 0.02}
    training: {episode_seconds: 120, validation_seconds: 120, validations: 4, task: {reward: eager}}

  # The quick recipe is tuned to the Aeris, and fails on a sluggish aircraft. This one learns those
  # too, and flies a little less finely.
  - when: {modelled: true, fine_tuning: false, given.aircraft: true}
    agent: &any_aircraft
      network: {relative: true}
      discount: 0.97
      n_steps: 10
      gap: 0.5
      huber: 0.3
      target_rate: 0.05
      learning_rate: 0.002
      final_exploration: 0.1
    training: {steps: 2_400_000, episode_seconds: 40, validations: 3, task: {reward: decoupled}}

  # A twin's alternatives differ already, and it is known only near its logs. It does not know
  # how the trim moves as the fuel burns, so the policy must not learn where the stick belongs.
  - when: {adapting: true}
    training.task:
      start: {altitude: [-200, 200], mach: [-0.1, 0.0]}
      variation: {spread: 0.07, stick_bias: 0.02}

  - when: {adapting: true, fine_tuning: false}
    agent:
      network: {hidden: [64, 64]}
      optimiser: soap
      learning_rate: 0.003
      discount: 0.98
      target_rate: 0.15
      batch_size: 512
      steps_per_update: 512
    training: {steps: 10_000_000, worlds: 512, episode_seconds: 60}

  - when: {adapting: true, fine_tuning: true}
    training.rehearsal: {weight: 0.3, task: {roam: {far_starts: 0.2}}}

  # Its policies go on learning the values that they know.
  - when: {fine_tuning: true, agent.network.relative: true}
    agent: *any_aircraft
    training.task.reward: decoupled

ppo:
  - agent: {network: {hidden: [64, 64]}, critic_hidden: [64, 64], entropy: 0.01, final_entropy: 0}
    training: {episode_seconds: 60, task: {reward: eager}}

  - when: {modelled: true}
    agent: {discount: 0.95, gae_lambda: 0.8}
    training: {steps: 3_000_000, worlds: 512, validations: 4}
