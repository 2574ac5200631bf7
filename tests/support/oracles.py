"""Naive reference implementations of each definition. They depend on NumPy only."""

from fractions import Fraction

import numpy as np


def compute_squared_distances(queries, X):
    distances = np.zeros((len(queries), len(X)))
    for feature in range(X.shape[1]):
        distances += (queries[:, feature, None] - X[:, feature]) ** 2
    return distances


def project_rows(X, L):
    """Compute X @ L.T, summed in feature order and without fused multiply-adds."""
    projected = np.zeros((len(X), len(L)))
    for feature in range(X.shape[1]):
        projected += X[:, feature, None] * L[:, feature]
    return projected


def find_neighbors(X, queries, k):
    """Return squared distances and indices. If `queries` is None, query X leave-one-out."""
    distances = compute_squared_distances(X if queries is None else queries, X)
    if queries is None:
        np.fill_diagonal(distances, np.inf)
    indices = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, indices, axis=1), indices


def compute_vote_shares(distances, k, weights=None):
    """Return each row's exact share of k votes; rows at the k-th distance share what remains."""
    weights = [
        Fraction(weight) for weight in ([1] * len(distances) if weights is None else weights)
    ]
    shares, remaining = [Fraction(0)] * len(distances), Fraction(k)
    for distance in np.unique(distances):
        tied = np.flatnonzero(distances == distance)
        if total := sum(weights[index] for index in tied):
            for index in tied:
                shares[index] = min(remaining, total) * weights[index] / total
            remaining -= min(remaining, total)
        if not remaining:
            break
    return np.array(shares, object)


def select_top_class(scores, classes, distances, y):
    """On a tie, select the class with the nearest row, and then the first one."""
    top_classes = [label for label, score in zip(classes, scores) if score == max(scores)]
    return min(top_classes, key=lambda label: distances[y == label].min())


def vote_knn(X, y, queries, k, weights=None):
    """Return the predicted labels and the probabilities."""
    if weights is not None:
        X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0].tolist()
    classes, predictions, probabilities = np.unique(y), [], []
    for distances in compute_squared_distances(queries, X):
        shares = compute_vote_shares(distances, k, weights)
        totals = [shares[y == label].sum() for label in classes]
        predictions.append(select_top_class(totals, classes, distances, y))
        probabilities.append([float(total / sum(totals)) for total in totals])
    return np.array(predictions), np.array(probabilities)


def predict_knn(X, y, queries, k):
    return vote_knn(X, y, queries, k)[0]


def find_target_neighbors(X, y, k):
    """Return each row's k nearest same-class indices, padded with -1."""
    distances, targets = compute_squared_distances(X, X), np.full((len(X), k), -1)
    for i in range(len(X)):
        same_class = [j for j in range(len(X)) if j != i and y[j] == y[i]]
        nearest = sorted(same_class, key=lambda j: (distances[i, j], j))[:k]
        targets[i, : len(nearest)] = nearest
    return targets


def compute_lmnn_loss(X, y, L, targets, push_weight=1.0, smoothing=0.0):
    Z, loss = (X - X[0]) @ L.T, 0.0
    for i in range(len(X)):
        distances = ((Z - Z[i]) ** 2).sum(axis=1)
        other_class_distances = distances[y != y[i]]
        for j in targets[i][targets[i] >= 0]:
            hinges = np.maximum(1 + distances[j] - other_class_distances, 0)
            if smoothing:
                hinges = np.where(
                    hinges < smoothing, hinges**2 / (2 * smoothing), hinges - smoothing / 2
                )
            loss += distances[j] + push_weight * hinges.sum()
    return loss


def compute_overlap(X, y, k):
    classes, class_indices = np.unique(y, return_inverse=True)
    distances = compute_squared_distances(X, X)
    impostor_counts = np.zeros((len(classes), len(classes)))
    for i, targets in enumerate(find_target_neighbors(X, y, k)):
        for other in range(len(X)):
            if y[other] != y[i] and any(
                distances[i, other] < distances[i, j] for j in targets if j >= 0
            ):
                impostor_counts[class_indices[i], class_indices[other]] += 1
    class_sizes = np.bincount(class_indices)
    return impostor_counts * impostor_counts.T / np.outer(class_sizes, class_sizes)


def compute_energies(Z, y, targets, query, k, push_weight):
    """Return the energy of `query` under each class label."""
    query_distances = compute_squared_distances(query[None], Z)[0]
    row_distances, energies = compute_squared_distances(Z, Z), []
    for label in np.unique(y):
        target_distances = np.sort(query_distances[y == label])[:k]
        anchor_loss = sum(
            max(0, 1 + target_distance - impostor_distance)
            for target_distance in target_distances
            for impostor_distance in query_distances[y != label]
        )
        impostor_loss = sum(
            max(0, 1 + row_distances[i, j] - query_distances[i])
            for i in np.flatnonzero(y != label)
            for j in targets[i]
            if j >= 0
        )
        energies.append(
            k / len(target_distances) * (target_distances.sum() + push_weight * anchor_loss)
            + push_weight * impostor_loss
        )
    return np.array(energies)


def predict_enn(X, y, query, k):
    """Predict one query by ENN. The query, at index 0, precedes equidistant rows."""
    rows = np.vstack([query, X])
    distances, links = compute_squared_distances(rows, rows), []
    for index, row_distances in enumerate(distances):
        ranks = np.unique(row_distances, return_inverse=True)[1] - 0.5 * (np.arange(len(rows)) == 0)
        links.append(compute_vote_shares(ranks, k, (np.arange(len(rows)) != index).tolist()))
    classes, links, scores = np.unique(y), np.array(links), []
    for label in classes:
        masks = [np.concatenate([[label], y]) == c for c in classes]
        scores.append(sum(links[np.ix_(mask, mask)].sum() / int(mask.sum()) for mask in masks))
    return select_top_class(scores, classes, distances[0, 1:], y)


def compute_nca_objective(X, y, A):
    Z = X @ A.T
    logits = -compute_squared_distances(Z, Z)
    np.fill_diagonal(logits, -np.inf)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return ((weights * (y[:, None] == y)).sum(axis=1) / weights.sum(axis=1)).sum()


def find_consistent_rows(X, labels, k, mutual):
    """Return a mask of the rows whose k nearest (or mutual) neighbors all have their label."""
    neighbors = find_neighbors(X, None, k)[1]
    return np.array(
        [
            all(labels[j] == labels[i] for j in neighbors[i] if not mutual or i in neighbors[j])
            for i in range(len(X))
        ]
    )


def find_connected_components(n_nodes, edges):
    """Return each node's component index. Components are ordered by their lowest node."""
    roots = list(range(n_nodes))
    for first, second in edges:
        low, high = sorted((roots[first], roots[second]))
        roots = [low if root == high else root for root in roots]
    return np.unique(roots, return_inverse=True)[1]
