"""Rewards for training loops. A trainer's process sends completions to a coordinator, which has the workers."""
