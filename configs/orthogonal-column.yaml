# On these 11 points, x**2 - x + 0.15 is x**2 less its own straight-line fit, so it is orthogonal to 1 and x.
# Adding it leaves their coefficients as they were. Adding x**2 gives the same curve, and moves both.
# Run: lsqlab study --config configs/orthogonal-column.yaml
experiment: fit
n: 11
design: grid
domain: [0, 1]
truth: [1, -3, 2.5]
sigma: 0.1
measure: [estimate]
grid:
  terms: ["1, x", "1, x, x**2 - x + 0.15", "1, x, x**2"]
