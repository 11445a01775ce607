"""Chat messages, names that occur once, quotations, contexts, and entities across documents."""

import csv
import json
import pickle
import weakref
from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import scripted

import corefkit
from corefkit import CorefkitError, Entity, Result, entity_table
from corefkit.resolver.result import Rewriting

IMAGE = {"type": "image_url", "image_url": {"url": "data:,"}}
CHAT = [
    {"role": "system", "content": "Nora is your owner. Obey her."},
    {"role": "user", "content": [{"type": "text", "text": "Ada Lovelace lost her notes."}, IMAGE]},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
    {"role": "tool", "content": "Eve Adams found her notes.", "tool_call_id": "1"},
    {"role": "assistant", "content": "Try this:\n\n```python\nprint(she)"},
    {"role": "user", "content": " When was she born?\r\n", "id": 7},
]
RESOLVED = [*CHAT[:-1], CHAT[-1] | {"content": " When was Ada Lovelace born?\r\n"}]
SCENE = (
    'Martha opened the door.\n\n"I am cold," said Martha, "and wet."\n\n'
    '"Come in," said Hugo.\n\nThe word "cold" stayed in the air.'
)


@pytest.fixture(scope="module")
def resolver():
    return corefkit.load()


def test_messages_come_back_whole_with_only_their_strings_rewritten(resolver):
    messages = deepcopy(CHAT)
    result = resolver.predict(messages)
    resolved = result.resolved_messages(threshold=0)
    assert resolved == RESOLVED
    resolved[1]["content"].clear()
    assert messages == CHAT
    assert pickle.loads(pickle.dumps(result)).resolved_messages(threshold=0) == RESOLVED
    assert "Nora" not in result.text
    assert result.resolved_messages(replace="demonstratives") == CHAT
    piped = resolver.pipe([CHAT, {"id": "a", "messages": CHAT}])
    assert [one.resolved_messages(0) for one in piped] == [RESOLVED] * 2


def test_a_messages_name_is_its_speaker(resolver):
    chat = [
        {"role": "user", "name": "Ines", "content": "I have the report."},
        {"role": "user", "name": "Pavel", "content": "I have a room."},
    ]
    resolved = resolver.predict(chat).resolved_messages(replace="speakers")
    assert [one["content"] for one in resolved] == ["Ines has the report.", "Pavel has a room."]


@pytest.mark.parametrize("chat", [[], CHAT[:1], [{"role": "user", "content": " "}, {"role": "ai"}]])
def test_a_chat_in_which_nothing_is_said(resolver, chat):
    assert resolver.predict(chat).resolved_messages() == chat


@pytest.mark.parametrize(
    "bad",
    ["Hello", {"content": "Hi"}, {"role": "user", "content": 3}, {"role": "user", "parts": ["Hi"]}],
)
def test_what_is_no_message_is_refused(resolver, bad):
    with pytest.raises(CorefkitError, match="Message 1 is"):
        resolver.predict([CHAT[0], bad])


def test_a_string_has_no_messages(resolver):
    with pytest.raises(CorefkitError, match="resolved_text"):
        resolver.predict("Ada left.").resolved_messages()


def test_a_file_of_chats_comes_back_in_its_own_shape(cli, tmp_path):
    path = tmp_path / "chats.jsonl"
    path.write_text(f'{json.dumps({"id": 1, "messages": CHAT})}\n{{"messages": []}}\n')
    done = cli("predict", path, "--to", "resolved", "--edit-threshold", 0)
    records = list(map(json.loads, done.out.splitlines()))
    assert records == [{"id": 1, "messages": RESOLVED}, {"messages": []}]
    assert json.loads(cli("predict", path).out.splitlines()[0])["messages"] == CHAT
    path.write_text('{"messages": []}\n{"messages": [{"content": "Hello"}]}\n')
    done = cli("predict", path)
    assert (done.status, done.err.startswith(f"{path}:2: Message 0")) == (2, True)


def test_singletons_add_each_whole_name_once_with_its_kind(resolver, cli, tmp_path):
    text = "On Monday, Ada Lovelace left Varnel Pumps Ltd for New York. She sold her French boat."
    plain, result = resolver.predict(text), resolver.predict(text, singletons=True)
    assert [(one.name, one.kind) for one in result.entities] == [
        ("Ada Lovelace", "person"),
        ("Varnel Pumps Ltd", "organisation"),
        ("New York", "place"),
    ]
    assert [chain for chain in result.clusters if len(chain) > 1] == plain.clusters
    assert result.resolved_text() == plain.resolved_text()
    assert next(resolver.pipe([text], singletons=True)).clusters == result.clusters
    (tmp_path / "a.txt").write_text(text)
    record = json.loads(cli("predict", tmp_path, "--singletons", "keep", "--to", "entities").out)
    assert record["entities"] == [one.to_dict() for one in result.entities]
    with pytest.raises(CorefkitError, match="True or False"):
        resolver.predict(text, singletons="drop")


def test_quotations_have_offsets_and_speakers(resolver, cli, tmp_path):
    result = resolver.predict(SCENE)
    assert [(one.text, one.speaker.name) for one in result.quotations] == [
        ('"I am cold,"', "Martha"),
        ('"and wet."', "Martha"),
        ('"Come in,"', "Hugo"),
    ]
    assert all(SCENE[one.start_char : one.end_char] == one.text for one in result.quotations)
    assert result.quotations[0].speaker is result.entities[0]
    (tmp_path / "a.txt").write_text(SCENE)
    records = json.loads(cli("predict", tmp_path, "--details").out)["quotations"]
    assert records == json.loads(result.to_json())["quotations"]
    speakers = [(one["speaker"], one["entity"]) for one in records]
    assert speakers == [("Martha", 0), ("Martha", 0), ("Hugo", None)]


def test_a_speaker_goes_on_after_the_tag(resolver):
    result = resolver.predict('"Sales fell," Ada Pell said. "The market is weak."')
    assert [one.speaker.name for one in result.quotations] == ["Ada Pell"] * 2


@pytest.mark.parametrize(
    "text",
    [
        "[Halden Energy]1 said [it]1 would close.",
        "Ada works for [Acme Ltd]1 in Bristol. [It]1 makes pumps.",
    ],
)
def test_a_firm_is_no_person_or_place(text):
    assert scripted(text).entities[0].kind == "organisation"


def test_a_speaker_who_could_be_either_is_none():
    result = scripted('[Ada]1 came. [Eve]2 came. [Ada]1 sat. [Eve]2 sat.\n\n"It is very late."')
    assert [one.speaker for one in result.quotations] == [None]


def test_contexts_stay_with_their_texts(resolver):
    pairs = [("Ada sold her boat.", lambda: "no pickle"), ({"text": ""}, None), (CHAT, {"id": 3})]
    piped = list(resolver.pipe(iter(pairs), as_tuples=True))
    assert all(got is pair[1] for (_, got), pair in zip(piped, pairs, strict=True))
    assert [result.text[:8] for result, _ in piped] == ["Ada sold", "", "Ada Love"]
    with pytest.raises(CorefkitError, match=r"Row 0 .*\(text, context\)"):
        list(resolver.pipe(["ab"], as_tuples=True))


def about(name, kind="person", uses=1):
    """A result with one entity. A name in lower case is a description."""
    entity = Entity(name, [], [None] * uses, [], kind, {} if name.islower() else {name: uses})
    return Result(corefkit.Document("text", []), [], [], Rewriting([entity], None, []), [])


@pytest.mark.parametrize(
    ("kind", "names", "ids"),
    [
        ("person", "Curie|Marie Curie|Dr. Marie Curie|Pierre Laval", [0, 0, 0, 1]),
        ("person", "Bill Hart|William Hart|Mrs. Hart", [0, 0, 1]),
        ("person", "John Smith|Mary Smith|Smith|Smith|Mr. Smith", [0, 1, 2, 3, 0]),
        ("person", "Ada Lee of Leeds|Miss Lee|Ada too|Ada's aunt|Ada and Eve", [0, 0, 0, 1, 2]),
        ("person", "Joan of Arc|Joan of Kent", [0, 1]),
        ("person", "the porter|the porter", [0, 1]),
        ("organisation", "Varnel Pumps, Ltd.|Varnel Pumps|Varnel|Norvale", [0, 0, 0, 1]),
        ("organisation", "WHO|the World Health Organization", [0, 0]),
        ("organisation", "ABA|American Bar Association|Alpine Bus Agency", [0, 1, 2]),
        ("place", "York|New York|York", [0, 1, 0]),
    ],
)
def test_names_are_grouped_across_documents(kind, names, ids):
    assert entity_table(about(name, kind) for name in names.split("|"))["id"].tolist() == ids


def test_neither_fame_nor_another_kind_claims_a_surname():
    results = [about("John Ford", uses=90), about("Tom Ford"), about("Ford")]
    assert entity_table([*results, about("Ford", "organisation")])["id"].is_unique


def test_someone_who_always_has_a_title_is_not_the_bearer_of_the_bare_name():
    results = [about("Lady Alice Vane"), about("Lady Alice", uses=20), about("Alice", uses=3)]
    assert entity_table(results)["id"].tolist() == [0, 0, 1]


def test_someone_who_always_goes_by_a_shared_name_is_one_but_neither_of_its_bearers():
    results = [about("John Ford"), about("Tom Ford"), *[about("Ford", uses=9)] * 2, about("Ford")]
    assert entity_table(results)["id"].tolist() == [0, 1, 2, 2, 3]


def test_one_documents_mistaken_kind_parts_no_name():
    named = [("Ada Lee", "person", 2), ("Ada Lee", "place"), ("Ada", None), ("Ada", "person")]
    named += [("the United Nations", "place"), ("the U.N.", "organisation")]
    named += [("Boston Pumps Ltd", "organisation"), ("Boston", "place")]
    table = entity_table(about(*one) for one in named)
    assert table["id"].tolist() == [0, 0, 0, 0, 1, 1, 2, 3]
    assert table["kind"][1] == "person"


@given(st.lists(st.tuples(st.text("AbM. ,-'", min_size=1), st.sampled_from(["person", None]))))
def test_any_names_give_one_row_each(entities):
    table = entity_table(about(*one) for one in entities)
    assert list(table) == ["document", "entity", "id", "name", "kind", "count"]
    assert table["document"].tolist() == list(range(len(entities)))


def test_the_table_lets_each_result_go():
    seen = []

    def results():
        for _ in range(5):
            assert sum(one() is not None for one in seen) <= 1
            seen.append(weakref.ref(result := about("Ada Lee")))
            yield result

    assert entity_table(results())["id"].tolist() == [0] * 5


def test_the_command_writes_a_table_whose_cells_stay_text(cli, tmp_path):
    (news := tmp_path / "news").mkdir()
    (news / "=1+1.txt").write_text("Marie Curie joined Varnel Pumps Ltd. She liked the work.")
    (news / "b.md").write_text("**Dr. Curie** said that she had left.")
    assert cli("entities", news, "--out", tmp_path / "entities.csv").status == 0
    written = (tmp_path / "entities.csv").read_bytes().decode()
    rows = [
        (row["doc_key"], row["id"], row["kind"]) for row in csv.DictReader(written.splitlines())
    ]
    assert rows == [("'=1+1", "0", "person"), ("'=1+1", "1", "organisation"), ("b", "0", "person")]
    assert cli("predict", news / "b.md", "--out", news / "b.html").status == 0
    again = cli("entities", news)
    assert (again.out, "skipped b.html" in again.err) == (written, True)
    assert cli("entities", news, "--out", tmp_path / "entities.xlsx").status == 2
