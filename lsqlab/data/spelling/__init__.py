"""What one text means: a number, a date, a time or a label. Nothing here knows of tables."""
