# More terms than points. Test error peaks where the fit first passes through every point, at b = n.
# Past that, the fit of least norm has ever more room, and the error falls a second time.
# Run: lsqlab biasvar --config configs/double-descent.yaml
predictors: 59
correlation: 0.5
correlation_form: equal
n: 20
truth: [0, 1, 1, 1]
sigma: 1
resample_x: true
max_b: 60
sizes: [1, 2, 4, 8, 12, 16, 18, 20, 22, 24, 30, 40, 60]
reps: 200
