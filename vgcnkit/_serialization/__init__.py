"""The stored formats. No other module knows their keys."""
