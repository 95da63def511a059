# A smoothing spline keeps two directions of y whole, shrinks the next few, and all but erases the rest.
# A projection keeps some whole and drops the others.
# Run: lsqlab spline --config configs/spline-smoother.yaml
n: 40
domain: [0, 1]
truth: sin(2*pi*x)
select: loocv
predict: [0.25, 1.2]
tables: [summary, smoother, spectrum]
panels: [fit, kernels, eigenvalues, eigenvectors]
