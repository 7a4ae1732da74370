# Four wingmen, in aircraft that differ by up to 15 %.
#   kspfly eval formation --config configs/formation-four.yaml
wingmen: 4
variation: {spread: 0.15}
