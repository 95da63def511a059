"""The quantities of penalised fits and smoother matrices."""

from lsqlab.quantities.entry import Quantity, at_rounding, signed

QUANTITIES = {
    "trace": Quantity("trace", "Of the hat or smoother matrix.", ".2f"),
    "eigenvalues_one": Quantity("eigenvalues of 1", "How many eigenvalues are 1, to rounding."),
    "eigenvalues_zero": Quantity("eigenvalues of 0", "How many eigenvalues are 0, to rounding."),
    "idempotence_error": at_rounding("idempotence error", "The largest entry of S·S − S."),
    "symmetry_error": at_rounding("symmetry error", "The largest entry of S − Sᵀ."),
    "smallest_eigenvalue": at_rounding(
        "least eigenvalue", "Of S. Not below 0, but for rounding, if S is positive semi-definite."
    ),
    "smallest_slack": at_rounding(
        "least of S − S·S", "The least eigenvalue of S − S·S. Not below 0, but for rounding, if S·S ⪯ S."
    ),
    "eigenvector_drift": at_rounding(
        "eigenvector drift", "How far eigenvectors found at another λ are from being those of S."
    ),
    "condition_number": Quantity(
        "condition number",
        "Of the weighted design, in the user's units.",
        "#.4g",
        undefined="the design is singular",
    ),
    "first_derivative": signed("f′", "The spline's slope.", "#.4g"),
    "second_derivative": signed("f″", "The spline's curvature.", "#.4g"),
    "penalty": Quantity(
        "λ",
        "The multiplier of the penalty.",
        "#.6g",
        undefined="the estimator has no λ, or it is infinite and the smooth is a straight line",
    ),
    "reml": Quantity(
        "REML",
        "A variance that is least where the restricted likelihood is greatest: −2·log L = (n − p)·log of it.",
        "#.5g",
        undefined="with no penalty there is no likelihood of λ",
    ),
    "criterion": Quantity("criterion", "A way to choose λ."),
    "knots": Quantity("k", "A smooth's number of knots. It can spend at most k − 1 df."),
    "input": Quantity("input", "The column that `x` is a value of."),
    "effect": signed("effect", "What a smooth adds to the prediction.", "#.4g"),
    "basis_error": at_rounding("error of N(NᵀN + λΩ)⁻¹Nᵀ", "Its largest difference from the spline's S."),
    "reinsch_error": at_rounding("error of (I + λK)⁻¹", "Its largest difference from the spline's S."),
    "penalty_r": Quantity("λ on R's scale", "The `lambda` of R's `smooth.spline`.", "#.6g"),
    "df": Quantity(
        "df",
        "Effective degrees of freedom: the smoother's trace. In a test, the rank that an effect adds.",
        ".3f",
        undefined="the estimator does not say how many it spends",
    ),
    "set_by": Quantity("λ set by", "penalty, df, reml, loocv, gcv or one_se."),
    "edge": Quantity("edge", "low or high if the criterion is least at that end of the path; else none."),
    "smoother": Quantity("smoother", "The spline, or a polynomial projection of nearly the same df."),
    "k": Quantity(
        "k",
        "The number of an eigenvalue, or of a row of Ω or K; in `knn`, the neighbours.",
        "g",
        undefined="the estimator has no k",
    ),
    "d": Quantity(
        "d",
        "An eigenvalue of the penalty matrix K.",
        "#.5g",
        undefined="x are too close together to resolve it",
    ),
    "shrinkage": Quantity(
        "shrinkage",
        "An eigenvalue of S: 1/(1 + λ·d).",
        ".6f",
        undefined="x are too close together to resolve it",
    ),
    "vector": signed("eigenvector", "`vector_K`: the K-th eigenvector of S, of weighted length 1."),
    "kernel": signed("kernel", "`kernel_ROW`: each point's share in the fit at that row."),
    "entry": signed("entry", "In `matrix`, a column is named by the row number of its point.", scale=1.0),
}
