"""Opening, tables, JSON, atomic writes, locks and resuming. Plain Python."""
