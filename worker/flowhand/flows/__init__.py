"""Flow JSON, with no network: parse, summarise and check."""
