"""Measuring a model's drawings as the paper does, beside real ones."""
