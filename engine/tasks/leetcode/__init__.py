"""LeetCode's conventions: what it defines for every program, and how its statements give examples."""
