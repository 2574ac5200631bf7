"""The saved state of the encoder and the imputer."""

from functools import partial

from .._preprocessing.encoder import UNKNOWN
from .state import describe_field

_describe_feature_indices = partial(
    describe_field, allow_empty=True, index_axis="features", min_index=UNKNOWN
)

ENCODER_SCHEMA = (
    describe_field("source_columns", "int", "features", index_axis="columns"),
    describe_field("is_categorical", "bool", "columns"),
    describe_field("is_time", "bool", "columns"),
    describe_field("offsets", "float", "columns"),
    describe_field("scales", "float", "columns"),
    describe_field("fill_values", "float", "columns"),
    describe_field("indicator_values", "float", "columns"),
    _describe_feature_indices("missing_features", "int", "columns"),
    _describe_feature_indices("unseen_features", "int", "columns"),
    describe_field("categories", "scalar", "categories", allow_empty=True),
    describe_field("category_columns", "int", "categories", allow_empty=True, index_axis="columns"),
    _describe_feature_indices("category_features", "int", "categories"),
)
IMPUTER_SCHEMA = (
    describe_field("lower_bounds", "extended", "features"),
    describe_field("upper_bounds", "extended", "features"),
    describe_field("scales", "float", "features"),
    describe_field("donors", "float", "donors", "features"),
)
