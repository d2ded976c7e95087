"""Results as tables of HTML, for notebooks."""

from collections.abc import Sequence
from html import escape

# A notebook keeps all that it shows, and gets slow on the tensors of a large model.
MOST_ROWS = 100


def table(caption: str, heads: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Nothing if there are no rows. Cells stay text, also to the notebook's MathJax."""

    def line(tag: str, cells: Sequence[object]) -> str:
        parts = (f'<{tag} style="text-align:left">{escape(str(cell))}</{tag}>' for cell in cells)
        return f"<tr>{''.join(parts)}</tr>"

    lines = [line("th", heads)] if heads else []
    lines += [line("td", row) for row in rows[:MOST_ROWS]]
    if len(rows) > MOST_ROWS:
        lines.append(line("td", [f"and {len(rows) - MOST_ROWS:,} more"]))
    top = f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(caption)}</caption>'
    return f"{top}{''.join(lines)}</table>" if rows else ""


def listing(caption: str, items: Sequence[object]) -> str:
    return table(caption, [], [[item] for item in items])
