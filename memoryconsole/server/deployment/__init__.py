"""Running as separate processes, on servers of the operator's own."""
