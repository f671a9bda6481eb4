"""The one way in: admit a write, check it against what is known, and commit it."""
