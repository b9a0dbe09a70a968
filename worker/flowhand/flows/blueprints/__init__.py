"""Well-known automations as data: steps with typed blanks, and scenarios that show what they do."""
