"""The command line. Only the commands that open the app import Textual, and only once they need it."""
