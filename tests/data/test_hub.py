import time
from itertools import count
from types import SimpleNamespace

import pytest
from fake_hub import FakeHub, serving

from askfirst.core.errors import SetupError
from askfirst.data.hub import Hub

REPO = "someone/notes"
FILES = {f"notes/{n % 3}/note {n}.txt": f"note {n}".encode() for n in range(12)}


@pytest.fixture
def hub(monkeypatch):
    with serving(FakeHub(REPO)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        hub.commit(FILES)
        yield hub


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the client would have slept."""
    waits = []
    clock = SimpleNamespace(**vars(time) | {"sleep": waits.append})
    monkeypatch.setattr("huggingface_hub.utils._http.time", clock)
    monkeypatch.setattr("huggingface_hub.file_download.time", clock)
    return waits


def contents(paths):
    return {name: path.read_bytes() for name, path in paths.items()}


def test_a_listing_follows_every_page(hub):
    assert sorted(Hub(REPO).files("notes")) == sorted(FILES)
    assert sum("/tree/" in target for _, target in hub.requests) == 3


def test_exact_paths_are_fetched_without_a_listing_and_with_progress_on_stderr(hub, capsys):
    assert contents(Hub(REPO).fetch(["notes/1/note 4.txt"])) == {"notes/1/note 4.txt": b"note 4"}
    assert hub.served == ["notes/1/note 4.txt"]
    assert not any("/tree/" in target for _, target in hub.requests)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Downloading 1 file of someone/notes" in printed.err


def test_what_was_fetched_once_needs_no_network(hub):
    first = Hub(REPO)
    first.fetch(first.files("notes"))
    hub.requests.clear()
    for later in Hub(REPO), Hub(REPO, download=False):
        assert contents(later.fetch(later.files("notes"))) == FILES
    assert hub.requests == []


def test_later_files_come_from_the_first_revision(hub):
    Hub(REPO).fetch(["notes/0/note 0.txt"])
    hub.commit(dict.fromkeys(FILES, b"rewritten"))
    later = Hub(REPO)
    assert contents(later.fetch(FILES)) == FILES
    assert later.revision == next(iter(hub.commits))


@pytest.mark.parametrize(
    "route", ["GET /revision/", "GET cursor", "HEAD /resolve/", "GET /resolve/"]
)
def test_a_429_is_waited_out_and_nothing_is_fetched_twice(hub, waits, route):
    verb, part = route.split()
    tries = count()
    hub.fault = lambda method, url: (
        429 if method == verb and part in url and next(tries) < 5 else None
    )
    source = Hub(REPO)
    assert contents(source.fetch(source.files("notes"))) == FILES
    assert sorted(hub.served) == sorted(FILES)
    assert waits
    assert min(waits) >= 7


@pytest.mark.parametrize("fault", [429, "cut"])
def test_a_download_that_stops_partway_is_an_error_and_resumes(hub, fault):
    hub.fault = lambda method, url: fault if method == "GET" and url.endswith("7.txt") else None
    with pytest.raises(SetupError, match="Run the command again"):
        Hub(REPO).fetch(FILES)
    with pytest.raises(SetupError, match="will download"):
        Hub(REPO, download=False).fetch(FILES)
    assert hub.served
    hub.fault = lambda method, url: None
    assert contents(Hub(REPO).fetch(FILES)) == FILES
    assert sorted(hub.served) == sorted(FILES)


def test_half_a_listing_is_not_kept(hub):
    hub.fault = lambda method, url: 429 if "cursor=10" in url else None
    with pytest.raises(SetupError, match="429"):
        Hub(REPO).files("notes")
    hub.fault = lambda method, url: None
    assert sorted(Hub(REPO).files("notes")) == sorted(FILES)


@pytest.mark.parametrize("fetched", [[], ["notes/0/note 0.txt"]])
def test_an_unreachable_hub_is_reported_without_retries(monkeypatch, waits, fetched):
    with serving(FakeHub(REPO)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        hub.commit(FILES)
        Hub(REPO).fetch(fetched)
    with pytest.raises(SetupError, match=r"someone/notes.*refused.*--data-dir"):
        Hub(REPO).fetch(FILES)
    assert waits == []


def test_a_server_that_is_no_hub_is_named(hub):
    hub.fault = lambda method, url: 200
    with pytest.raises(SetupError, match="not a Hugging Face Hub"):
        Hub(REPO).files("notes")


def test_a_file_that_the_hub_lacks_is_named(hub):
    with pytest.raises(SetupError, match=r"404.*notes/none\.txt"):
        Hub(REPO).fetch(["notes/none.txt"])


def test_without_download_nothing_is_asked_or_written(hub, tmp_path):
    with pytest.raises(SetupError, match=r"will download notes/0/note 0\.txt and 11 more"):
        Hub(REPO, download=False).fetch(FILES)
    assert hub.requests == []
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_pin_does_not_silently_move_to_another_revision(hub, tmp_path):
    Hub(REPO).files("notes")
    next(tmp_path.rglob("pin.json")).write_text("{")
    with pytest.raises(SetupError, match=r"Delete .*someone--notes"):
        Hub(REPO)


@pytest.mark.parametrize("route", ["/revision/", "/resolve/"])
@pytest.mark.parametrize(("status", "code"), [(401, "GatedRepo"), (403, "GatedRepo"), (403, "")])
def test_a_gated_dataset_says_where_to_accept_its_terms_and_to_set_a_token(
    hub, route, status, code
):
    answer, denied = hub.answer, (status, {"X-Error-Code": code}, b"", None)
    hub.answer = lambda target: denied if route in target else answer(target)
    with pytest.raises(SetupError, match=f"terms at {hub.url}/datasets/{REPO}. Then set HF_TOKEN"):
        Hub(REPO).fetch(["notes/1/note 4.txt"])
