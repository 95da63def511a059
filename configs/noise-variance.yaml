# Six terms on 12 points absorb half of the noise. RSS/n averages half of sigma squared,
# and RSS/(n - b) averages all of it.
# Run: lsqlab montecarlo --config configs/noise-variance.yaml
n: 12
b: 6
design: grid
reps: 20000
tables: [noise]
panels: [noise]
