# Two ways to choose a spline's smoothness, on the same noise. Their median errors are close, but
# GCV now and then all but interpolates, which raises its mean error well above REML's.
# Run: lsqlab montecarlo --config configs/gcv-against-reml.yaml
domain: [0, 1]
truth: sin(2*pi*x)
design: grid
n: 30
estimators: [spline(select=gcv), spline(select=reml)]
reps: 1000
