# Intervals under unequal noise, after Long and Ervin (2000). The classical interval for the slope stays
# too short however large n is. HC0 needs a large sample; HC3 comes close already in a small one.
# Run: lsqlab study --config configs/robust-coverage.yaml
experiment: montecarlo
design: grid
truth: [1, 1]
b: 2
noise: heteroscedastic
noise_ratio: 30
estimators: [ols, ols(covariance=hc0), ols(covariance=hc3)]
reps: 5000
grid: {n: [15, 50, 250]}
measure: [coverage]
