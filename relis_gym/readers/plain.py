"""Plain text, and DUC articles, which have no extension of their own."""

from relis_gym.readers import duc
from relis_gym.readers.prose import without_soft_hyphens
from relis_gym.readers.source import Source, decode
from relis_gym.text.document import Document


def read(source: Source) -> list[Document]:
    text = without_soft_hyphens(decode(source.data))
    return [Document(duc.article_text(text) if duc.is_article(text) else text, source.name)]
