"""What many experiments yield together: tables, reports, clusters and published figures."""
