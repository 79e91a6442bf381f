"""Samples as they come: reading their files, and finding the program in what a model wrote."""
