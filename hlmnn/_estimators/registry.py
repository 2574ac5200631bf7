"""Every estimator by name, for saved models and the command line."""

from .base import Estimator
from .compact import CompactKNN
from .enn import ENN
from .hlmnn import HLMNN
from .kmeans import ConsistentKMeans
from .knn import KNN
from .lmnn import LMNN
from .nca import NCA
from .prototypes import BoostedPrototypes

ESTIMATORS: dict[str, type[Estimator]] = {
    cls.__name__: cls
    for cls in (KNN, LMNN, HLMNN, NCA, ENN, BoostedPrototypes, CompactKNN, ConsistentKMeans)
}
