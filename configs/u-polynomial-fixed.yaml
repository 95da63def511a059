# Polynomials on a sine wave: bias falls, variance grows, and test error makes a U.
# x is fixed, so exact values stand beside the simulated ones.
# Run: lsqlab biasvar --config configs/u-polynomial-fixed.yaml
domain: [0, 1]
truth: sin(2*pi*x)
tables: [ols, precision, agreement]
panels: [errors, fits]
