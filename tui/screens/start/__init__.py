"""The start screen: choosing what a new session holds, or a recent one to open."""
