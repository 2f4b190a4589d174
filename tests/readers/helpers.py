import io
import zipfile
from pathlib import Path

from relis_gym import Cluster

FILES = Path(__file__).with_name("files")

# Fictional, like every text in these tests.
MILL = [
    "The water mill at Oakham closed on Monday after ninety years of work.",
    "Eleven farms will now send their oats to the new plant in Brindle.",
    "The council hopes to turn the old building into a museum by the spring.",
    "Two former millers have offered to keep the great wheel turning.",
]


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Cluster.from_paths(path, **options)


def sentences(path, content=None, **options):
    return [sentence.text for sentence in read(path, content, **options).sentences]


def cited(cluster):
    """Each sentence with what its source adds to the file's name."""
    file = cluster.documents[0].source
    return [(s.text, s.source.removeprefix(file)) for s in cluster.sentences]


def structure(cluster):
    passages = (cluster.documents[s.document].passage_at(s.start) for s in cluster.sentences)
    return [(passage.heading, passage.list_item) for passage in passages]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()
