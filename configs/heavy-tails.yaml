# One value in ten is ten times as wide. Least squares has the spread that it has under normal noise
# of the same variance. Huber's estimator does much better, by trusting large residuals less.
# Run: lsqlab montecarlo --config configs/heavy-tails.yaml
truth: [0.5, -1.2]
b: 2
noise: contaminated
estimators: [ols, huber]
reps: 2000
tables: [estimates, prediction]
panels: [estimates]
