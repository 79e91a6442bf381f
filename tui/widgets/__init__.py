"""Panes that know nothing of the tab that holds them."""
