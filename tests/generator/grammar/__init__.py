"""Makes a legal kernel and its launches from a seed. README.md says what keeps them legal, and how to add to them."""
