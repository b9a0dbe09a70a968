"""An operator's blueprint: that of the how-to guide."""

import re
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "docs/how-to/blueprints.md"
OWN = re.search(r"```toml\n(.+?)```", GUIDE.read_text("utf-8"), re.DOTALL)[1]
# It warns only after the light has gone off.
BROKEN = OWN.replace('  "$warning",\n', "").replace('  "$else",\n', '  "$else",\n  "$warning",\n')
