# The reference demo: 30 noisy points on a quartic. Every value but `sizes` is the default.
# Run: lsqlab sweep --config configs/demo.yaml   (the same file serves hat and montecarlo)
n: 30
truth: [0.5, -1.2, 0.8, 0.3, -0.4]
sigma: 0.3
seed: 11
max_b: 12
sizes: [1, 2, 3, 5, 8, 12]
b: 5
reps: 400
