"""Draws each figure as bars, scaled to the longest."""

COLOURS = {"stock": "#9aa3ad", "floor": "#d5b45a", "flowhand": "#b3261e"}
NAMES = {"stock": "Stock LangChain", "floor": "Floor", "flowhand": "Flowhand"}
LEFT, WIDTH, BAR, GROUP = 230, 420, 15, 62


def chart(figures):
    """`figures` has, for each title, a value for each worker."""
    shapes = [
        f'<rect x="{LEFT + 140 * at}" y="14" width="12" height="12" fill="{colour}"/>'
        f'<text x="{LEFT + 140 * at + 18}" y="25">{NAMES[kind]}</text>'
        for at, (kind, colour) in enumerate(COLOURS.items())
    ]
    for row, (title, values) in enumerate(figures.items()):
        top = 46 + row * GROUP
        shapes.append(f'<text x="{LEFT - 12}" y="{top + 28}" text-anchor="end">{title}</text>')
        for at, (kind, value) in enumerate(values.items()):
            y, length = top + at * (BAR + 1), max(1, round(WIDTH * value / max(values.values())))
            shapes.append(
                f'<rect x="{LEFT}" y="{y}" width="{length}" height="{BAR}" fill="{COLOURS[kind]}"/>'
                f'<text x="{LEFT + length + 6}" y="{y + 12}">{value:.3g}</text>'
            )
    size = f'width="{LEFT + WIDTH + 70}" height="{46 + len(figures) * GROUP}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
