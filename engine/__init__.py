"""Tasks, fuzzing and grading: everything that needs neither a session nor a screen."""
