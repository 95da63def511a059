# Smoothing splines on a sine wave: the same U as for polynomials, with a gentler right-hand side.
# New x in every training set costs a spline little: beyond its data it is only a straight line.
# Run: lsqlab biasvar --config configs/u-spline-redrawn.yaml
domain: [0, 1]
truth: sin(2*pi*x)
estimators: [spline]
dfs: [2.1, 3, 4, 5, 6, 8, 12, 18]
resample_x: true
panels: [errors, fits]
