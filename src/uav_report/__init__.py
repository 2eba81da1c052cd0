"""Result files, scoring and the report."""
