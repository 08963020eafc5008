"""Tasks that are the user's own code: a Python function, or a Java class."""
