"""Comments in a tab's description, which the editor does not show."""

# After a text that was written from steps.
WRITTEN = "<!-- flowhand: written from the steps -->"
# After the list of the edits that have outdated a text.
EDITED = "<!-- flowhand: edits -->"
