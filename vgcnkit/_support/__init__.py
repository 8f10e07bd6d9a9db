"""Small tools that the method uses and that are not part of it."""
