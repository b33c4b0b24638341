"""The section `findings`: a file for each kind. docs/findings.md explains them."""
