"""The Pygments lexer, which Pygments finds by its entry point."""

from collections.abc import Iterator
from itertools import accumulate

from pygments import token
from pygments.lexer import Lexer

_TOKENS = {
    "keyword": token.Keyword,
    "string": token.String.Double,
    "number": token.Number,
    "comment": token.Comment.Single,
    "operator": token.Operator,
    "punctuation": token.Punctuation,
    "error": token.Error,
    "slot": token.Name.Attribute,
    "intent": token.Name.Class,
    "action": token.Name.Function,
    "variable": token.Name.Builtin.Pseudo,
    "name": token.Name,
}


class BudwoodLexer(Lexer):
    name = "Budwood"
    aliases = ("budwood", "dm")
    filenames = ("*.dm",)
    mimetypes = ("text/x-budwood",)

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, token._TokenType, str]]:
        # Pygments imports every plug-in when it looks for any lexer, so the parser waits till now.
        from budwood.dsl.colouring import colours
        from budwood.dsl.diagnostics import Source
        from budwood.dsl.parser import parse

        # Spaces stand in for what `Source` would remove, so that offsets hold.
        source = Source.of(text.replace("\r", " ").replace("\ufeff", " "))
        offsets = [0, *accumulate(len(line) + 1 for line in source.lines)]
        position = 0
        for span, colour in colours(parse(source)):
            start, end = (offsets[span.line - 1] + column - 1 for column in span[2:])
            if start > position:
                yield position, token.Whitespace, text[position:start]
            yield start, _TOKENS[colour], text[start:end]
            position = end
        if position < len(text):
            yield position, token.Whitespace, text[position:]
