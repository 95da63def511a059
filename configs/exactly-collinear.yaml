# 2*x adds a column but no direction. Five terms have rank 4 and trace 4, and the fit is the cubic's.
# Run: lsqlab hat --config configs/exactly-collinear.yaml
terms: [1, x, x**2, x**3, 2*x]
tables: [summary]
panels: [eigenvalues, matrix]
