"""The quantities of the data and the size of a model."""

from lsqlab.quantities.entry import Quantity, signed

QUANTITIES = {
    "n": Quantity("n", "Points used."),
    "b": Quantity(
        "b", "Basis functions or terms, the constant included.", "g", undefined="a spline has no b"
    ),
    "row": Quantity("row", "The point's number among the data rows of its source, from 1."),
    "x": signed(
        "x",
        "The first input. `x_NAME` is the input NAME.",
        ".6g",
        undefined="the row is incomplete, or no single x gives the reading",
    ),
    "y": signed("y", "The response.", "#.6g"),
    "weight": Quantity("weight", "The row's relative precision.", "#.6g"),
    "x_name": Quantity("x column", "The name of the first input."),
    "y_name": Quantity("y column", "The name of the response."),
    "x_unit": Quantity("unit of x", "For a date or time: days or seconds."),
    "x_origin": Quantity("origin of x", "The date or time at which x is 0."),
    "time_unit": Quantity("unit of time", "For a `time` column of dates or times: days or seconds."),
    "time_origin": Quantity("origin of time", "The date or time at which `time` is 0."),
    "rows_dropped": Quantity("rows dropped", "Rows left out for a missing value."),
    "distinct_x": Quantity("distinct x", "The spline's knots."),
    "term": Quantity("term", "A column of the design."),
    "estimator": Quantity("estimator", "The estimator, with its options."),
    "rank": Quantity("rank", "Independent columns of the design; non-zero eigenvalues of a smoother."),
    "residual_df": Quantity("residual df", "n less the rank, or less the effective df."),
}
