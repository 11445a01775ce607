"""A mail gives the same words and sender, however it was encoded."""

from email.message import EmailMessage

import pytest

from corefkit import CorefkitError, CorefkitWarning
from corefkit.reading.mail import mail_text
from corefkit.resolver.request import make_request

pytestmark = pytest.mark.filterwarnings("ignore:A mail's body is in base64")

BODY = "Zoë Müller sold her boat, " + "and then another, " * 5 + "too.\n"


def mail(body=BODY, **options):
    message = EmailMessage()
    message["From"], message["To"] = "Inès Pell <i@example.org>", "b@example.org"
    message["References"] = "<1@example.org> " * 9
    message.set_content(body, **options)
    return message


def with_alternative_and_attachment():
    message = mail(cte="base64")
    message.add_alternative(f"<p>{BODY}</p>", subtype="html")
    message.add_attachment("It is attached.", filename="a.txt")
    return message


@pytest.mark.parametrize("as_file", [True, False])
@pytest.mark.parametrize(
    "message",
    [
        mail(cte="quoted-printable"),
        mail(cte="quoted-printable", charset="latin-1"),
        mail(cte="base64", charset="cp1252"),
        mail(f"<style>it {{}}</style><p>{BODY}", subtype="html", cte="quoted-printable"),
        with_alternative_and_attachment(),
    ],
)
def test_a_mail_is_decoded(message, as_file):
    text = mail_text(message.as_bytes()) if as_file else message.as_string()
    document = make_request(text).document
    assert document.words == ["Inès", "Pell", *make_request(BODY).document.words]
    assert set(document.speakers) == {"Inès Pell"}


def test_a_file_is_read_in_its_own_charset():
    assert BODY in mail_text(mail(cte="8bit", charset="latin-1").as_bytes())
    with pytest.raises(CorefkitError, match="'runes', is unknown"):
        mail_text(b"From: Ada\nContent-Type: text/plain; charset=runes\n\nHello")


def test_a_string_with_letters_that_were_never_encoded_keeps_them():
    header = "From: Ada <a@x.org>\nContent-Type: text/plain; charset=iso-8859-1\n\n"
    assert make_request(header + "Zoë left — ő").document.words == ["Ada", "Zoë", "left", "—", "ő"]


def test_base64_in_a_string_is_never_edited():
    with pytest.warns(CorefkitWarning, match="gets no edits"):
        prose = make_request(mail(cte="base64").as_string()).prose
    her = prose.document.words.index("her")
    assert not prose.can_replace(her, her + 1)


@pytest.mark.parametrize("as_file", [True, False])
def test_a_forwarded_mail_has_its_own_sender(as_file):
    inner = EmailMessage()
    inner["From"], inner["Subject"] = "Oskar Lindt via Boat Owners List <l@example.org>", "Keys"
    inner.set_content("I lost them.")
    message = mail()
    message.add_attachment(inner)
    text = mail_text(message.as_bytes()) if as_file else message.as_string()
    document = make_request(text).document
    assert document.speakers[document.words.index("lost")] == "Oskar Lindt"


@pytest.mark.parametrize("as_file", [True, False])
def test_a_mailbox_loses_no_mail(as_file):
    last = mail("I lost them.", cte="base64")
    last.replace_header("From", "Björn Ek <e@example.org>")
    envelope = "From i@example.org Mon Jan  1 00:00:00 2024\n"
    text = (
        f"{envelope}{with_alternative_and_attachment().as_string()}\n{envelope}{last.as_string()}"
    )
    document = make_request(mail_text(text.encode()) if as_file else text).document
    first = ["Inès", "Pell", *make_request(BODY).document.words]
    assert document.words == [*first, "Björn", "Ek", "I", "lost", "them", "."]
    assert document.speakers == ["Inès Pell"] * len(first) + ["Björn Ek"] * 6


def test_a_wrong_charset_spoils_no_word():
    header = b"From: Ada\nContent-Type: text/plain; charset=%s\n\n"
    assert "Zoë" in mail_text(header % b"us-ascii" + "Zoë".encode())
    assert "Zoë’s" in mail_text(header % b"iso-8859-1" + "Zoë’s".encode("cp1252"))
    with pytest.raises(CorefkitError, match="does not fit"):
        mail_text(header % b"utf-8" + "Zoë left.".encode("cp1252"))


def test_a_mail_with_a_lost_boundary_and_an_old_style_sender_is_read():
    data = b"From: a@x.org (Ada Pell)\nContent-Type: multipart/mixed; boundary=b\n\nI left."
    assert make_request(mail_text(data)).document.words == ["Ada", "Pell", "I", "left", "."]


def test_a_quotation_never_goes_to_the_writer_of_the_last_one():
    text = "Eve wrote:\n> One.\n\nOn Monday, ada99 wrote:\n> Two.\n\nThen the cook wrote:\n> Three."
    document = make_request(text).document
    speakers = dict(zip(document.words, document.speakers, strict=True))
    assert [speakers[word] for word in ("One", "Two", "Three")] == ["Eve", "ada99", None]


def test_a_mail_of_endless_parts_is_read_as_it_stands():
    text = "From: Ada\n" + "Content-Type: message/rfc822\n\n" * 1100 + "Oskar left."
    assert "Oskar" in make_request(text).document.words
