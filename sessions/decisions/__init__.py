"""`decisions.toml`: the user's choices for each task. The file is their one home, and the store only follows it."""

FILE_NAME = "decisions.toml"
