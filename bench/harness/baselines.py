"""Classifiers that exist only for comparison. Each `fit_*` takes (X, y) and returns a model."""

import numpy as np

import hlmnn


def fit_tuned_lightgbm(X, y):
    """Choose 4 or 24 leaves, and the rounds by early stopping, in 3-fold cross-validation."""
    import lightgbm

    classes, labels = np.unique(y, return_inverse=True)
    parameters = {"objective": "binary", "learning_rate": 0.1, "verbose": -1}
    if len(classes) > 2:
        parameters |= {"objective": "multiclass", "num_class": len(classes)}
    trials = []
    for n_leaves in 4, 24:
        history = lightgbm.cv(
            parameters | {"num_leaves": n_leaves},
            lightgbm.Dataset(X, labels),
            num_boost_round=1000,
            nfold=3,
            callbacks=[lightgbm.early_stopping(30, verbose=False)],
        )
        losses = next(values for name, values in history.items() if name.endswith("-mean"))
        trials.append((losses[-1], n_leaves, len(losses)))
    _, n_leaves, n_rounds = min(trials)
    return lightgbm.LGBMClassifier(num_leaves=n_leaves, n_estimators=n_rounds, verbose=-1).fit(X, y)


def fit_standardized_sklearn_nca(X, y):
    """Fit scikit-learn's NCA with hlmnn's vote, so that tie-breaking does not differ."""
    from sklearn.neighbors import NeighborhoodComponentsAnalysis
    from sklearn.preprocessing import StandardScaler

    scaler, labels = StandardScaler().fit(X), np.unique(y, return_inverse=True)[1]
    nca = NeighborhoodComponentsAnalysis(random_state=0).fit(scaler.transform(X), labels)
    return hlmnn.KNN(projection=nca.components_ / scaler.scale_).fit(X, y)


def count_prototypes(X, y):
    return len(hlmnn.BoostedPrototypes().fit(X, y).prototypes_)


def fit_random_subset(X, y):
    """Fit 1-NN on as many random rows as BoostedPrototypes has prototypes."""
    indices = np.random.default_rng(0).permutation(len(X))[: count_prototypes(X, y)]
    return hlmnn.KNN(1).fit(X[indices], y[indices])


def fit_class_centroids(X, y):
    """Fit 1-NN on about as many K-means centroids, allocated in proportion to class size."""
    from sklearn.cluster import KMeans

    fraction, centroids, labels = count_prototypes(X, y) / len(X), [], []
    for label in np.unique(y):
        rows = X[y == label]
        n_centroids = max(round(fraction * len(rows)), 1)
        centroids.append(KMeans(n_centroids, random_state=0).fit(rows).cluster_centers_)
        labels += [label] * n_centroids
    return hlmnn.KNN(1).fit(np.vstack(centroids), labels)
