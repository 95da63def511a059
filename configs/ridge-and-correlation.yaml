# Ridge against least squares as the predictors grow alike, after McDonald and Galarneau (1975).
# The coefficients' error explodes for least squares. Ridge, with its penalty chosen by GCV, loses
# nothing much while they are unrelated, and gains most when they are nearly the same.
# Run: lsqlab study --config configs/ridge-and-correlation.yaml
experiment: montecarlo
predictors: 3
correlation_form: equal
n: 100
truth: [0, 0.58, 0.58, 0.58]
sigma: 1
estimators: [ols, ridge(select=gcv)]
reps: 1000
grid: {correlation: [0, 0.64, 0.81, 0.98]}
measure: [coefficient_mse]
