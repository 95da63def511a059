# A spline on six points, small enough to check by hand. N holds the basis, and Ω the penalty on its
# coefficients. K is the same penalty on the fitted values, so S = N(NᵀN + λΩ)⁻¹Nᵀ = (I + λK)⁻¹.
# Run: lsqlab spline --config configs/spline-matrices.yaml
n: 6
design: grid
domain: [0, 5]
truth: sin(x)
penalty: 0.5
tables: [basis_matrix, penalty_matrix, reinsch_matrix, identities]
panels: [matrices, matrix]
