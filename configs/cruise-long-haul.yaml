# One flight due east, until a tenth of the fuel is left.
#   kspfly eval cruise --config configs/cruise-long-haul.yaml
episode_seconds: 20000
fuel_reserve: 0.1
evaluation: {episodes: 1}
