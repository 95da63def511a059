# Smoothing splines on a sine wave: the same U as for polynomials, with a gentler right-hand side.
# x is fixed, so exact values stand beside the simulated ones.
# Run: lsqlab biasvar --config configs/u-spline-fixed.yaml
domain: [0, 1]
truth: sin(2*pi*x)
estimators: [spline]
dfs: [2.1, 3, 4, 5, 6, 8, 12, 18]
tables: [spline, precision, agreement]
panels: [errors, fits]
