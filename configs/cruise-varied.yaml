# Aircraft that differ by up to 15 %, and controls that act one step late.
#   kspfly eval cruise --config configs/cruise-varied.yaml
variation: {spread: 0.15, delay_ticks: 5}
