# One data set, as an analyst sees it: estimates, intervals, and predictions inside and beyond the data.
# Run it again with --b 4, and watch the old coefficients move.
# Run: lsqlab fit --config configs/inference.yaml
b: 3
predict: [0, 0.5, 2]
