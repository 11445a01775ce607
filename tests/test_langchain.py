"""`CorefSplitter`, around LangChain's own splitters."""

import pytest

import corefkit

splitters = pytest.importorskip("langchain_text_splitters")

from langchain_core.documents import Document  # noqa: E402

from corefkit.langchain import CorefSplitter  # noqa: E402

FIRST, SECOND = "Nora Lindqvist kept the lighthouse.", "She's retired, and she sold her boat."
NAMED = "Nora Lindqvist is retired, and she sold her boat."


@pytest.fixture(scope="module")
def resolver():
    return corefkit.load("sieve")


def test_chunks_name_their_subject_and_keep_their_source(resolver):
    text = f"{FIRST}\n\n{SECOND}\n\n{SECOND}"
    inner = splitters.RecursiveCharacterTextSplitter(chunk_size=40, chunk_overlap=10)
    documents = [Document(text, metadata={"tags": ["a"]}), Document(""), Document(FIRST)]
    chunks = CorefSplitter(inner, resolver).split_documents(iter(documents))
    assert [one.page_content for one in chunks] == [FIRST, NAMED, NAMED, FIRST]
    place = {"start_index": text.rindex(SECOND), "end_index": len(text)}
    assert chunks[2].metadata == {"tags": ["a"], "original_text": SECOND} | place
    assert chunks[0].metadata["tags"] is not documents[0].metadata["tags"]


@pytest.mark.parametrize("overlap", [0, 12, 30])
def test_offsets_are_langchains_own_in_a_text_that_repeats_itself(resolver, overlap):
    inner = splitters.RecursiveCharacterTextSplitter(
        chunk_size=60, chunk_overlap=overlap, add_start_index=True
    )
    text = f"{FIRST} " + "She rang the bell. " * 9
    ours = CorefSplitter(inner, resolver).create_documents([text])
    assert [(one.metadata["start_index"], one.metadata["original_text"]) for one in ours] == [
        (one.metadata["start_index"], one.page_content) for one in inner.create_documents([text])
    ]


def test_splitters_that_change_the_white_space(resolver):
    inner = splitters.CharacterTextSplitter("\n", chunk_size=50, chunk_overlap=0)
    text = f"{FIRST} The sea was calm.\n\n\nLater.\n\n\n{SECOND}"
    assert CorefSplitter(inner, resolver).split_text(text)[1] == f"Later.\n{NAMED}"
    inner = splitters.MarkdownHeaderTextSplitter([("#", "title")])
    text = f"# Work\n\n{FIRST}\n\n# Rest\n\nLater.\n\n{SECOND}\n"
    _, chunk = CorefSplitter(inner, resolver).create_documents([text])
    assert (chunk.page_content, chunk.metadata["title"]) == (f"Later.  \n{NAMED}", "Rest")
    assert chunk.metadata["original_text"] == f"Later.\n\n{SECOND}"


class Pieces:
    def __init__(self, *pieces):
        self.split_text = lambda text: list(pieces)


def test_a_chunk_without_its_tags_is_found_and_one_with_other_words_is_reported(resolver):
    page = f"<html><p>{FIRST}</p><p>She sold <b>nets</b> &amp; oars.</p></html>"
    splitter = CorefSplitter(Pieces("She sold nets & oars.", "She sold pots."), resolver)
    with pytest.warns(corefkit.CorefkitWarning, match="not rewritten"):
        found, changed = splitter.create_documents([page])
    assert found.page_content == "Nora Lindqvist sold nets & oars."
    assert (changed.page_content, changed.metadata["start_index"]) == ("She sold pots.", None)


def test_the_options_are_those_of_edits(resolver):
    splitter = CorefSplitter(Pieces(SECOND), resolver, names=lambda entity: "N")
    assert splitter.split_text(f"{FIRST} {SECOND}") == ["N is retired, and she sold her boat."]


@pytest.mark.parametrize("given", ["default", splitters.CharacterTextSplitter])
def test_what_is_no_splitter_is_refused(given):
    with pytest.raises(corefkit.CorefkitError, match="is a text splitter"):
        CorefSplitter(given)


def test_an_unknown_option_is_refused():
    with pytest.raises(corefkit.CorefkitError, match="Choose from threshold"):
        CorefSplitter(Pieces(), treshold=1)
