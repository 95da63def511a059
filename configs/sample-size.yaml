# How many basis functions can the data support? More as n grows, and fewer as the noise does.
# Run: lsqlab study --config configs/sample-size.yaml
experiment: biasvar
truth: sin(2*pi*x)
domain: [0, 1]
design: grid
max_b: 10
sizes: [6]
reps: 200
grid:
  n: [15, 60, 240, 960]
  sigma: [0.05, 0.5]
