# Five equal true coefficients. The means move to them, and the standard deviations are exactly
# those of unbiased.yaml: only the design and sigma set the spread.
# Run: lsqlab montecarlo --config configs/changed-truth.yaml
truth: [2, 2, 2, 2, 2]
tables: [estimates, spread]
panels: [estimates, spread]
