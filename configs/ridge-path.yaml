# Twelve powers of x are nearly dependent. A little bias buys most of the variance back.
# Run: lsqlab ridge --config configs/ridge-path.yaml
b: 12
select: loocv
tables: [summary, coefficients, risk]
panels: [fit, paths, criterion, trade]
