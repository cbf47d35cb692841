"""The evidence of each group of the `features` setting."""
