# The right model, fitted to 400 fresh draws of the noise. Every mean lands on its true value,
# and still the cubic and quartic coefficients have the wrong sign more than a quarter of the time.
# Run: lsqlab montecarlo --config configs/unbiased.yaml
b: 5
reps: 400
tables: [estimates, spread]
panels: [estimates, spread]
