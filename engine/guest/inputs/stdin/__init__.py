"""The standard input of a contest program: its layout, its rules, and new inputs that keep to both."""
