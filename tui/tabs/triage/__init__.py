"""The Inbox tab, the views of a finding, and their dialogs."""
