"""Files that the pytest export copies. FuzzEval never imports them."""
