"""Results as text, JSON, tables, figures, reports and network files."""
