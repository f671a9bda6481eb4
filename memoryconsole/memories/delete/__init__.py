"""Deleting and retracting, and keeping what is gone from coming back."""
