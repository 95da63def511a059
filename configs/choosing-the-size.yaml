# Three of five terms matter, the third only a little. BIC stops short most often; AIC and LOOCV more
# often keep too many. Whichever chooses, intervals that ignore the choice miss the weak term far
# more often than one time in twenty.
# Run: lsqlab montecarlo --config configs/choosing-the-size.yaml
predictors: 4
correlation: 0.5
n: 50
truth: [1, 1, 0.4]
sigma: 1
estimators: [ols(select=aic), ols(select=bic), ols(select=loocv)]
reps: 4000
tables: [selection, coverage]
panels: [selection, coverage]
