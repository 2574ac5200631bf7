"""Results as Markdown tables, which are readable in a terminal and can be pasted into the docs."""

import numpy as np


def format_cell(value):
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def print_table(title, header, rows):
    """Print the first column left-aligned, the others right-aligned, and floats to two decimals."""
    lines = [list(map(format_cell, row)) for row in [header, *rows]]
    name_width, *widths = (max(3, *map(len, column)) for column in zip(*lines))
    lines.insert(1, ["-" * name_width, *("-" * (width - 1) + ":" for width in widths)])
    print(f"\n{title}\n")
    for name, *cells in lines:
        padded_cells = [name.ljust(name_width), *map(str.rjust, cells, widths)]
        print(f"| {' | '.join(padded_cells)} |", flush=True)


def format_mean_and_standard_error(values):
    standard_error = np.std(values, ddof=1) / len(values) ** 0.5 if len(values) > 1 else np.nan
    return f"{np.mean(values):.2f} ± {standard_error:.2f}"


def compute_error_percent(model, split):
    return 100 * (1 - model.score(split.X_test, split.y_test))
