"""`standoff harvest`: logs and audit rules in, twin conversations out."""
