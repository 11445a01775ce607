from pathlib import Path


def text_file_for(annotations: Path) -> Path:
    return annotations.with_suffix(".txt")
