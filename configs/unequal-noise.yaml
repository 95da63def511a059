# The noise grows thirtyfold from left to right. The estimates stay unbiased, but their standard
# errors are wrong, and the 95% intervals miss the slope far more often than one time in twenty.
# Run: lsqlab montecarlo --config configs/unequal-noise.yaml
design: grid
truth: [0.5, -1.2]
b: 2
noise: heteroscedastic
noise_ratio: 30
reps: 10000
tables: [estimates, standard_errors, coverage]
panels: [intervals, standard_errors]
