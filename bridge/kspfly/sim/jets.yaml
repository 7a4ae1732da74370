# The stock jets that format 1 names in `engines.type`, as engines of format 2.
juno:
  thrust: 20000
  specific_impulse: 6400
  spool_up: 0.12
  spool_down: 0.5
  mach_curve: [[0, 1], [0.44, 0.897], [1, 1, 0.1989], [1.3, 1.03], [2, 0.68, -1.066], [2.4, 0]]
  density_curve: [[0, 0, 0.7449], [0.072, 0.13, 2.075], [0.16, 0.28, 1.464], [0.42, 0.578, 0.9369],
    [1, 1, 0.553]]
wheesley:
  thrust: 120000
  specific_impulse: 10500
  spool_up: 0.12
  spool_down: 0.5
  mach_curve: [[0, 1], [0.53, 0.834], [1.3, 0.96], [1.674, 0.843, -0.8767], [2.5, 0]]
  density_curve: [[0, 0, 1.187], [0.072, 0.092, 1.34], [0.337, 0.4, 0.8977], [1, 1, 0.9128]]
goliath:
  thrust: 360000
  specific_impulse: 12600
  spool_up: 0.06
  spool_down: 0.25
  mach_curve: [[0, 1, -0.1543], [0.61, 0.79], [1.5, 0.964], [2, 0.31, -3.278], [2.1, 0, -0.9206]]
  density_curve: [[0, 0], [0.072, 0.085, 1.173], [0.337, 0.37, 0.9842], [1, 1, 1.179]]
panther-dry:
  thrust: 85000
  specific_impulse: 9000
  spool_up: 0.5
  spool_down: 0.5
  flow_cap: 1.1
  mach_curve: [[0, 1], [0.35, 0.932], [1, 1.13, 0.4511], [1.75, 1.5], [2, 1.38, -1.126], [2.5, 0]]
  density_curve: [[0, 0, 0.7245], [0.072, 0.08, 1.472], [0.17, 0.21, 1.228], [0.34, 0.39, 1.014],
    [1, 1, 0.9697]]
panther-wet:
  thrust: 130000
  specific_impulse: 4000
  spool_up: 0.8
  spool_down: 0.8
  flow_cap: 1.1
  mach_curve: [[0, 1], [0.18, 0.97], [0.43, 1, 0.2027], [1, 1.42, 1.28], [2.5, 3.63],
    [3, 0.58, -2.709], [3.35, 0, -0.6151]]
  density_curve: [[0, 0, 1.667], [0.07066164, 0.13971, 1.961], [0.34, 0.56, 1.084], [1, 1, 0.5303]]
