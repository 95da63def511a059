# The hat matrix of the demo's model. Applying it twice changes nothing, and its trace counts the terms.
# The points at the two ends have the most leverage.
# Run: lsqlab hat --config configs/projection.yaml
b: 5
panels: [matrix, diagonal, eigenvalues]
