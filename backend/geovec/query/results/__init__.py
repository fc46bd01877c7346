"""What is reported about the features that a query found: values, tables, notes and evidence."""
