"""Model predictors and the servers that host them."""
