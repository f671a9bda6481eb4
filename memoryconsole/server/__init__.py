"""Starts and checks an installation: embedded or on servers of one's own."""
