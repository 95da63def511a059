# Polynomials on a sine wave: bias falls, variance grows, and test error makes a U.
# With new x in every training set, rare bad designs rule the mean. Compare it with the median.
# Run: lsqlab biasvar --config configs/u-polynomial-redrawn.yaml
domain: [0, 1]
truth: sin(2*pi*x)
resample_x: true
panels: [errors, fits]
