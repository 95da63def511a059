# On a collinear design ridge is biased, and still much closer to the truth than least squares.
# Remove `df`, and LOOCV chooses the penalty again in every repetition, at a price.
# Run: lsqlab montecarlo --config configs/ridge-beats-ols.yaml
domain: [0, 1]
truth: [0.5, 0.4, 0.3, 0.2]
b: 4
estimators: [ols, ridge]
df: 2.5
reps: 2000
tables: [estimates, bias, total_error]
panels: [pair, mse]
