"""Tables as cells: each figure with its labels, sign, scale, currency, period and page."""
