# All 12 basis functions. The estimates are still unbiased, but one has a standard deviation of 470.
# Run: lsqlab montecarlo --config configs/all-twelve.yaml
b: 12
tables: [estimates]
panels: [spread]
