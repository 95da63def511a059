# The third term is almost x. The data fix the sum of the two coefficients, but not the split:
# each swings by tens, while the fitted curve is as good as any other with three terms.
# Run: lsqlab montecarlo --config configs/nearly-collinear.yaml
truth: [0.5, -1.2]
terms: [1, x, x + 0.01*x**2]
tables: [estimates, prediction]
panels: [pair]
