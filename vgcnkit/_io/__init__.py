"""Directory layouts, tables, downloads and caches."""
