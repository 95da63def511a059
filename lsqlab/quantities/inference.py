"""The quantities of coefficients, influence, tests and predictions."""

from lsqlab.quantities.entry import NO_INFLUENCE, NO_NOISE, NO_ROOM, NO_SE, SQUARE, Quantity, signed

QUANTITIES = {
    "fitted": signed("fitted", "The fit at the point.", "#.6g"),
    "residual": signed("residual", "y − fitted.", "#.4g"),
    "loo_residual": signed(
        "left-out residual", "y less its prediction from the other rows.", "#.4g", undefined=NO_ROOM
    ),
    "leverage": signed("leverage", "The diagonal of the hat or smoother matrix."),
    "studentized": signed(
        "studentized",
        "The residual over its standard error, with the noise estimated without the point.",
        ".3f",
        undefined=NO_INFLUENCE,
    ),
    "cooks_distance": Quantity(
        "Cook's D",
        "How far leaving out the point moves the whole fit.",
        scale=SQUARE,
        bound=1e-24,
        undefined=NO_INFLUENCE,
    ),
    "dffits": signed(
        "DFFITS", "How many standard errors it moves the point's own fit.", ".3f", undefined=NO_INFLUENCE
    ),
    "dfbetas": signed(
        "DFBETAS",
        "`dfbetas_TERM`: how many standard errors it moves that coefficient.",
        undefined=f"the term is dependent, or {NO_INFLUENCE}",
    ),
    "normal_quantile": signed("normal quantile", "Where a normal sample would have this rank."),
    "estimate": signed("estimate", "A coefficient, in the user's units.", "#.6g", "se"),
    "ols_estimate": signed("least squares", "The coefficient at λ = 0.", "#.6g", "se"),
    "scale": Quantity(
        "scale", "What ridge divides the term by before penalising it; 0 if it is not penalised."
    ),
    "se": Quantity(
        "std error", "The standard error of a coefficient or a predicted mean.", "#.4g", undefined=NO_SE
    ),
    "t": signed("t", "estimate/se.", ".2f"),
    "p": Quantity("p", "The two-sided p-value of t.", "#.2g", undefined=NO_SE),
    "ci_low": signed("CI low", "The confidence interval's lower end.", "#.5g", "se"),
    "ci_high": signed("CI high", "Its upper end.", "#.5g", "se"),
    "pi_low": signed("PI low", "The prediction interval's lower end.", "#.5g", "se"),
    "pi_high": signed("PI high", "Its upper end.", "#.5g", "se"),
    "vif": Quantity(
        "VIF", "Variance inflation: 1/(1 − R²) of the term on the others.", "#.3g", undefined=NO_SE
    ),
    "residual_sd": Quantity("residual sd", "√(RSS/residual_df).", "#.6g", undefined=NO_NOISE),
    "r_squared": signed(
        "R²",
        "About the mean, or about zero if the model has no constant.",
        scale=1.0,
        undefined="y does not vary",
    ),
    "adjusted_r_squared": signed(
        "adjusted R²",
        "R², corrected for the degrees of freedom.",
        scale=1.0,
        undefined="y does not vary, or " + NO_NOISE,
    ),
    "f": Quantity(
        "F",
        "The test of every term but the constant.",
        "#.5g",
        undefined="there is no term to test, or no noise to test it against",
    ),
    "f_p": Quantity(
        "p of F", "Its p-value.", "#.2g", undefined="there is no term to test, or no noise to test it against"
    ),
    "predicted": signed(
        "predicted", "The fitted mean at a new row.", "#.6g", undefined="a term is undefined there"
    ),
    "extrapolated": Quantity("extrapolated", "Whether an input lies outside its range in the data."),
}
