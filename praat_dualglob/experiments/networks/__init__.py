"""The paper's supervised baselines (its Table 7). Each maps contours and their lengths to pattern scores."""
