"""The rules of tasks about linked lists and trees."""
