"""First inputs that do not come from running base tests."""
