"""Turning a task into a suite: the half of the fuzzer that runs outside the jail."""
