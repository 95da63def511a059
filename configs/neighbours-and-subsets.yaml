# Two of six predictors matter, and the truth is linear. Best subsets find them, and lose their bias at
# b = 3. Nearest neighbours are far away in six dimensions, so no k rids them of it.
# Run: lsqlab biasvar --config configs/neighbours-and-subsets.yaml
predictors: 6
n: 80
truth: [0, 0, 1, 0, 0, 1]
sigma: 1
estimators: [knn, ols(search=best)]
reps: 200
