# A smoothing spline spends its degrees of freedom by shrinking every direction a little,
# where a projection keeps some whole and drops the rest.
# Run: lsqlab spline --config configs/spline-smoother.yaml
n: 40
domain: [0, 1]
truth: sin(2*pi*x)
predict: [0.25, 1.2]
