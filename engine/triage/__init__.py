"""Explaining timeouts and flaky references, and proposing what to do about them."""
