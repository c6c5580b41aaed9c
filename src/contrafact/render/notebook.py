"""What a notebook shows for a score."""

from html import escape

from contrafact.render.engraving import engrave
from contrafact.score import Score
from contrafact.support.errors import ContrafactError

_MOST_BARS = 64


def notebook_html(score: Score) -> str:
    """The engraved score, or its opening if it is long, on white whatever the theme."""
    shown, remark = score.opening(_MOST_BARS), ""
    if shown is not score:
        remark = f"The first {_MOST_BARS} of {score.bar_count} bars. Use excerpt() to see others."
    try:
        pages = engrave(shown)
    except ContrafactError as error:
        pages, remark = [], str(error)
    fluid = '<svg style="display:block;max-width:100%;height:auto;background:white"'
    pictures = "".join(page.replace("<svg", fluid, 1) for page in pages)
    return f"<div>{pictures}{remark and f'<p>{escape(remark)}</p>'}</div>"
