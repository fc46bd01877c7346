"""The measures and conditions, one to a file. docs/architecture.md tells how to add one."""
