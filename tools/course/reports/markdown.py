"""A notebook's cells as HTML that can run nothing and fetch nothing. HTML in the text is shown as text."""

import base64
import contextlib
import re
from collections.abc import Sequence
from html import escape
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.texmath import texmath_plugin

from ..collecting.notebook import Entry

PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
MOST_MARKDOWN = 20_000  # characters in a cell; the time to parse odd text grows as the square of its length
MOST_OUTPUT = 2_000
EMBEDDED_PICTURE = re.compile(
    r"""(?:<img[^<>]*?|!\[[^\[\]]*\]\()(data:image/[\w+]+;base64,[\w+/=]+)[^<>)\n]*[>)]"""
)


def _picture(address: str, description: str = "a picture from the notebook") -> str:
    """A script in an SVG does not run inside an img element."""
    return f'<img src="{escape(address)}" alt="{escape(description)}">'


def _address(bundle: Any) -> str:
    """The picture in one of Jupyter's bundles of data, if it has one."""
    with contextlib.suppress(TypeError, ValueError):
        for kind in (kind for kind in PICTURE_TYPES if kind in bundle):
            data = "".join(bundle[kind])
            if data.lstrip().startswith("<"):  # an SVG is stored as text
                data = base64.b64encode(data.encode()).decode()
            return f"data:{kind};base64,{re.sub(r'[^A-Za-z0-9+/=]', '', data)}"
    return ""


def _image(_: Any, tokens: Sequence[Token], index: int, __: Any, env: dict[str, Any]) -> str:
    source = str(tokens[index].attrs["src"])
    name = unquote(source.removeprefix("attachment:"))
    if address := env["pictures"].get(name):
        env["shown"].add(name)
        return _picture(address, tokens[index].content or name)
    return f"<em>[The picture {escape(source[:200])} is not in the notebook.]</em>"


def _mathematics(_: Any, tokens: Sequence[Token], index: int, __: Any, ___: Any) -> str:
    is_inline = tokens[index].type == "math_inline"
    return f'<span class="tex{"" if is_inline else " display"}">{escape(tokens[index].content)}</span>'


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.use(texmath_plugin, delimiters="brackets").use(amsmath_plugin)
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True)
    parser.add_render_rule("image", _image)
    for name in ("math_inline", "math_inline_double", "math_block", "math_block_eqno", "amsmath"):
        parser.add_render_rule(name, _mathematics)
    return parser


PARSER = _parser()


def markdown(text: str, attachments: Any = None) -> str:
    pasted = attachments if isinstance(attachments, dict) else {}
    pictures = {name: address for name, bundle in pasted.items() if (address := _address(bundle))}

    def attach(match: re.Match[str]) -> str:
        """Colab puts a pasted picture into the text itself."""
        pictures[name := f"embedded-{len(pictures)}"] = match[1]
        return f"![](attachment:{name})"

    text = EMBEDDED_PICTURE.sub(attach, text)
    shown: set[str] = set()
    if len(text) > MOST_MARKDOWN:
        html = f"<pre>{escape(text)}</pre>"
    else:
        html = PARSER.render(text, {"pictures": pictures, "shown": shown})
    return html + "".join(_picture(address) for name, address in pictures.items() if name not in shown)


def _outputs(entry: Entry) -> list[dict[str, Any]]:
    return (
        [each for each in entry.outputs if isinstance(each, dict)] if isinstance(entry.outputs, list) else []
    )


def figures(entry: Entry) -> str:
    return "".join(
        _picture(address) for output in _outputs(entry) if (address := _address(output.get("data")))
    )


def cell(entry: Entry) -> str:
    if not entry.is_code:
        return markdown(entry.source, entry.attachments)
    printed = ""
    for output in _outputs(entry):
        with contextlib.suppress(KeyError, TypeError):
            printed += (
                ""
                if _address(output.get("data"))
                else "".join(output.get("text") or output["data"]["text/plain"])
            )
    shown = f'<pre class="output">{escape(printed[:MOST_OUTPUT])}</pre>' if printed else ""
    return f"<pre>{escape(entry.source)}</pre>{shown}{figures(entry)}"
