"""The quantities of coefficients, influence, tests and predictions."""

from lsqlab.quantities.entry import NO_INFLUENCE, NO_NOISE, NO_ROOM, NO_SE, SQUARE, Quantity, signed

_DROPPED = "selection dropped the term"
_NO_ERROR = f"{NO_SE}, or the estimator gives no standard errors"
_NO_ENDS = "there is no standard error, or a reading to invert has no bounded interval"
_NO_P = f"{NO_SE}, or the estimator or the rows do not allow the test, or {_DROPPED}"
_NO_TEST = "nothing is left to test, or no noise to test it by, or the covariance does not determine the test"
_NO_JOINT = f"the hypotheses contradict each other, or {_NO_TEST}"
_NO_NEW = "the mean has no interval, or nothing says how noisy the new row is (its weight is unknown)"
_NO_SD = f"{NO_NOISE}, or the estimator's own are unknown"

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
    "ols_estimate": signed(
        "least squares",
        "The coefficient at λ = 0.",
        "#.6g",
        "se",
        "least squares passes through every point, with terms that cancel to rounding",
    ),
    "scale": Quantity(
        "scale", "What ridge divides the term by before penalising it; 0 if it is not penalised."
    ),
    "se": Quantity(
        "std error", "The standard error of a coefficient or a predicted mean.", "#.4g", undefined=_NO_ERROR
    ),
    "t": signed("t", "estimate/se.", ".2f", undefined=f"{_NO_ERROR}, or {_DROPPED}"),
    "p": Quantity("p", "The p-value of the row's test; two-sided for t.", "#.2g", undefined=_NO_P),
    "ci_low": signed("CI low", "The confidence interval's lower end.", "#.5g", "se", _NO_ENDS),
    "ci_high": signed("CI high", "Its upper end.", "#.5g", "se", _NO_ENDS),
    "pi_low": signed("PI low", "The prediction interval's lower end.", "#.5g", "se", _NO_NEW),
    "pi_high": signed("PI high", "Its upper end.", "#.5g", "se", _NO_NEW),
    "vif": Quantity(
        "VIF", "Variance inflation: 1/(1 − R²) of the term on the others.", "#.3g", undefined=NO_SE
    ),
    "residual_sd": Quantity("residual sd", "√(RSS/residual_df).", "#.6g", undefined=_NO_SD),
    "r_squared": signed(
        "R²",
        "About the mean, or about zero if the terms cannot make a constant.",
        scale=1.0,
        undefined="y does not vary",
    ),
    "adjusted_r_squared": signed(
        "adjusted R²",
        "R², corrected for the degrees of freedom.",
        scale=1.0,
        undefined="y does not vary, or " + _NO_SD,
    ),
    "f": Quantity(
        "F",
        "The test of every term but the constant; in `anova`, of one effect.",
        "#.5g",
        undefined=_NO_TEST,
    ),
    "f_p": Quantity("p of F", "Its p-value.", "#.2g", undefined=_NO_TEST),
    "predicted": signed(
        "predicted",
        "The fitted mean at a new row.",
        "#.6g",
        undefined="an input is missing, or a term is undefined there",
    ),
    "cov": signed("with", "`cov_TERM`: the covariance of the row's coefficient with that of TERM.", "#.4g"),
    "rho": signed("ρ", "The correlation of the noise one step apart, by REML.", scale=1.0),
    "lags": Quantity("lags", "How many rows apart the HAC covariance lets the noise be correlated."),
    "clusters": Quantity("clusters", "The groups of rows that are independent of each other."),
    "resamples": Quantity("resamples", "The bootstrap samples that determined every term."),
    "against_f": Quantity(
        "F against", "The test of the smaller model `against`.", "#.5g", undefined=_NO_TEST
    ),
    "against_df": Quantity("df against", "How much rank the smaller model lacks."),
    "against_p": Quantity("p against", "The p-value of that test.", "#.2g", undefined=_NO_TEST),
    "hypothesis": Quantity("hypothesis", "A linear condition on the coefficients."),
    "hypotheses_f": Quantity("joint F", "The test of all hypotheses at once.", "#.5g", undefined=_NO_JOINT),
    "hypotheses_df": Quantity("joint df", "How many of them are independent."),
    "hypotheses_p": Quantity("joint p", "The p-value of that test.", "#.2g", undefined=_NO_JOINT),
    "check": Quantity("check", "unequal_noise, autocorrelation, outlier or lack_of_fit."),
    "statistic": signed(
        "statistic",
        "Koenker's n·R², Durbin and Watson's d, the largest studentized residual, or F.",
        "#.4g",
        undefined="the check cannot be made on this fit, or the other rows fit exactly",
    ),
    "failed": Quantity("failed", "Whether p is below 0.008, and the intervals do not allow for the finding."),
    "verdict": Quantity("verdict", "passed, failed, allowed for, or not checked."),
    "curve_name": Quantity("curve column", "The numeric input along which each group's curve runs."),
    "curve_unit": Quantity("unit of the curve", "For a date or time: days or seconds."),
    "curve_origin": Quantity("origin of the curve", "The date or time at which that input is 0."),
    "group": Quantity("group", "The levels of the factors, where each combination has its own curve."),
    "time": signed("time", "What puts the rows in order: the column `time`, or the one x.", ".6g"),
    "reason": Quantity("why not", "Why a reading has no x, or no interval."),
    "extrapolated": Quantity("extrapolated", "Whether an input lies outside its range in the data."),
}
