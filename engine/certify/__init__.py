"""Selective generation: labels from independent draws, and a threshold whose risk is bounded."""
