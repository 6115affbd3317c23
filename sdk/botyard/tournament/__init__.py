"""Internal: settings, formats, standings and the audit."""
