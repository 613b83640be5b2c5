"""PushGP: the Push3 language, its interpreter, and evolution of its programs."""
