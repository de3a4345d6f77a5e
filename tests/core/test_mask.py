"""What is hidden, what is left alone, and that the way back is exact."""

import base64
import json
import random
import re
from urllib.parse import quote

import pytest

from testdriver.core.mask import Mask
from testdriver.core.stand_ins import HOME, PROJECT
from testdriver.record.declared_secrets import add_arguments


def mask_with(**variables):
    mask = Mask({PROJECT: "/home/me/shop", HOME: "/home/me"})
    for name, value in variables.items():
        mask.add_variable(name, value)
    return mask


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DEBUG", "1"),
        ("TZ", "UTC"),
        ("TZ", "Europe/Berlin"),
        ("LC_ALL", "en_US.UTF-8"),
        ("NODE_ENV", "production"),
        ("BUILD_TYPE", "Release"),
        ("LIBRARY", "1.10.2"),
        ("USE_TOKEN", "true"),
        ("API_KEY", "test"),
        ("TOKEN_COUNT", "4096"),
        ("MAX_TOKENS", "4096"),
        ("LIBRARY", "1.10.2-beta.1"),
        ("TOKENIZERS_PARALLELISM", "false"),
    ],
)
def test_an_ordinary_setting_wrecks_no_answer(name, value):
    answer = {value: [f"a {value} b", value, 1, 4096]}
    assert mask_with(**{name: value}).hide(answer, is_answer=True) == answer


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ANY", "hunter2"),
        ("ANY", "supersecret"),
        ("PIN", "4821"),
        ("PGPASSWORD", "k7Qz"),
        ("DB_PASS", "letmein"),
        ("API_VERSION", "k7Qz81mmPw3xx"),
    ],
)
def test_what_may_be_a_secret_is_hidden(name, value):
    assert mask_with(**{name: value}).hide_text(f"got {value}.") == f"got «${name}»."


@pytest.mark.parametrize(
    ("name", "value", "is_hidden"),
    [
        ("STRIPE_SK", "sk_live_" + "a1B2" * 6, True),
        ("SLACK_WEBHOOK", "https://example.org/services/T0/B0/k7Qz81mmPw3xx", True),
        ("HOMEPAGE", "https://example.org/about", False),
        ("PAYMENTS", "a81Hj29dkQ0zz7Lm", True),
        ("SMTP_CREDS", "bob:Pa55w0rdxx", True),
        ("GITHUB_SHA", "3f2a9c1be07d4455aa10c2d3e4f5a6b7c8d9e0f1", False),
        ("BRANCH", "Fix-issue-1234-for-Windows", False),
    ],
)
def test_an_inherited_variable_is_a_secret_by_its_form_too(name, value, is_hidden, monkeypatch):
    monkeypatch.setenv(name, value)
    assert mask_with().hide_text(f"got {value} here") == f"got {f'«${name}»' if is_hidden else value} here"


def test_a_word_or_a_number_is_hidden_only_as_a_whole():
    mask = mask_with(PIN="4821", PASSWORD="strict")
    assert mask.hide(["148219 restricted", 4821, 48210], is_answer=True) == ["148219 restricted", "«$PIN»", 48210]
    assert mask.hide({"line": 4821}) == {"line": 4821}


def test_other_spellings_and_cut_values():
    secret = 'pä"ss/w0rd+\\ & more'
    spelled = [json.dumps(secret), json.dumps(secret, ensure_ascii=False), repr(secret), quote(secret, safe="")]
    spelled += [f"'{secret[:10]}...{secret[-9:]}'", secret[:12], secret[7:] + " and so on"]
    mask = mask_with(TOKEN=secret)
    assert [text for text in map(mask.hide_text, spelled) if "w0rd" in text or "«$TOKEN" not in text] == []
    for user in ("a", "ab", "abc"):
        assert len(mask.hide_text(base64.b64encode(f"{user}:{secret}".encode()).decode()).partition("«")[0]) <= 6


@pytest.mark.parametrize("secret", ["Kq7vLm2/é+\"x'<Zr&8 Wt0p", "Kq7vLm2Zr8Wt0p"])
@pytest.mark.parametrize(
    "respell",
    [
        lambda text: json.dumps(json.dumps(text)),
        lambda text: repr(text.encode()),
        lambda text: json.dumps(text).replace("/", "\\/").replace("<", "\\u003c"),
        lambda text: quote(quote(text, safe="'")),
        lambda text: "".join(c if c.isalnum() and c.isascii() else f"&#x{ord(c):x};" for c in text),
        lambda text: text.encode().hex(),
        str.upper,
        str.lower,
    ],
)
def test_a_key_is_found_whatever_its_escapes_and_its_case(secret, respell):
    hidden = mask_with(ANY=secret).hide_text(f"got ({respell(secret)}) back")
    assert re.fullmatch(r"""got \([b"'\\]*«\$ANY[^»]*»["'\\]*\) back""", hidden), hidden


def test_a_plain_word_is_hidden_in_an_answer_and_spoils_no_command():
    mask = mask_with(LOGIN="swordfish")
    assert mask.hide("no swordfish here", is_answer=True) == "no «$LOGIN» here"
    assert mask.hide("a swordfish", lambda: b'{"animal":"swordfish"}') == "a swordfish"
    assert mask.hide_command("python3 swordfish.py") == "python3 swordfish.py"


def test_each_line_of_a_key_is_hidden():
    mask = mask_with(SSH_KEY="-----BEGIN-----\nAAAAB3NzaC1yc2E\nQQQQB3NzaC1yc2E\n")
    assert mask.hide_text("bad line: QQQQB3NzaC1yc2E!") == "bad line: «$SSH_KEY:line 3»!"


def test_folders_are_hidden_where_they_end():
    text = "/home/me/shop/a.py /home/me/shop2/b file:///home/me/shop /home/meg"
    assert mask_with().hide_text(text) == "«project»/a.py «home»/shop2/b file://«project» /home/meg"
    assert Mask({PROJECT: "/app"}).hide_text("/app/name") == "/app/name"
    assert Mask({PROJECT: "C:\\Users\\me"}).hide_text("C:\\Users\\me\\a C:/Users/me/b") == "«project»\\a «project»/b"


def test_what_a_test_holds_itself_stays():
    mask = mask_with(HOST="shop.example.org", TOKEN="hunter2")
    assert mask.hide("shop.example.org hunter2", lambda: b'{"url":"shop.example.org"}') == "shop.example.org «$TOKEN»"


def test_inherited_variables_count_by_their_names(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "abc123def")
    monkeypatch.setenv("SHOP_URL", "postgres://me:s3same@db/shop")
    monkeypatch.setenv("SHOP_NAME", "corner-shop-7")
    assert Mask().hide_text("abc123def s3same corner-shop-7") == "«$SHOP_TOKEN» «$PASSWORD» corner-shop-7"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("KEY=ab TZ=UTC MODE=fast ./run", "KEY=«$KEY» TZ=UTC MODE=fast ./run"),
        ("cd x && env ANY='two words' ./run", "cd x && env ANY='«$ANY»' ./run"),
        (
            "run --password=a1 --api-key b2 --token-file c3",
            "run --password=«$PASSWORD» --api-key «$API_KEY» --token-file c3",
        ),
        ("curl -H 'Authorization: Bearer a1b2' ws://u:p@h/?a=1&token=t0", None),
        (
            "TOKEN=$OTHER run --token {token} --key name CC=clang-17",
            "TOKEN=$OTHER run --token {token} --key name CC=clang-17",
        ),
    ],
)
def test_secrets_in_commands(command, expected):
    expected = expected or "curl -H 'Authorization: Bearer «$AUTHORIZATION»' ws://u:«$PASSWORD»@h/?a=1&token=«$TOKEN»"
    mask = Mask()
    assert mask.hide_command(command) == expected
    assert mask.hide_command(expected) == expected
    assert mask.reveal(expected) == command


def test_different_texts_stay_different_and_come_back():
    chance = random.Random(1)
    secrets = ["hunter2", "hunter22", 'a"b\\c1234', "project", "TOKEN123"]
    mask = mask_with()
    for secret in secrets:
        mask.add_variable("TOKEN", secret)
    pieces = [*secrets, "/home/me", "/home/me/shop", " ", "/", "2", "é", "\ud800", "$TOKEN", "\n"]
    for _ in range(2000):
        text = "".join(chance.choices(pieces, k=chance.randrange(6)))
        hidden = mask.hide_text(text)
        assert "hunter2" not in hidden
        assert mask.reveal(hidden) == text


def test_the_path_by_which_the_shell_came_to_the_project(tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    monkeypatch.setenv("PWD", str(tmp_path / "link"))
    assert Mask({PROJECT: str((tmp_path / "real").resolve())}).hide_text(f"{tmp_path}/link/a") == "«project»/a"


def test_a_set_up_command_and_the_keys_in_it():
    mask, setup = Mask(), "./login k3y-0f-the-shop && pip install requests==2.31.0"
    mask.add_setup(setup)
    assert (
        mask.hide_text(f"sh: {setup}; bad k3y-0f-the-shop; no requests")
        == "sh: «setup»; bad «setup:word 1»; no requests"
    )


@pytest.mark.parametrize(
    "command",
    [
        "locale=de-CH-1996",
        "python3 -m json.tool --sort-keys in.json",
        "python3 -c 'print(dumps(x, sort_keys=True), sorted(y, key=len), {token: t}, f(token=None))'",
        "lex --tokens json --no-token a.txt",
        "PYTHONPATH=build/v1 LC_ALL=de_DE.UTF-8 python3 run.py",
    ],
)
def test_an_ordinary_command_stays(command):
    assert Mask().hide_command(command) == command


@pytest.mark.parametrize(
    ("command", "secret"),
    [
        ("curl -u bob:{} localhost", "hunter2"),
        ("curl -fsSu bob:{} localhost", "1234"),
        ("curl -ubob@example.org:{} localhost", "hun:ter2"),
        ("curl --proxy-user 'bob:{}' localhost", "two; words"),
        ("curl -u {}: localhost", "sk_test_4eC39HqLyjWD"),
        ("./client --user=bob:{} -p 8080", "hunter2"),
        ("./client --user bob:'{}'", "a$b c"),
        ('./client -u "bob:{}"', "hunter2"),
        ("./client -u bob -p {} in.txt", "hunter2"),
        ("./client --password {} --port 80", "hunter2"),
        ("psql postgres://bob:{}@localhost:5432/shop", "p@ss"),
        ("cd db && /usr/bin/mysql -u root -P 3306 -p{} shop; mkdir -pv out", "hunter2"),
        ("docker exec db mariadb-dump -p'{}' shop", "a&b"),
        ("sshpass -p {} ssh -p 22 localhost", "4711"),
        ("docker login -p {} localhost:5000", "hunter2"),
        ("redis-cli -p 6379 -a {} ping", "hunter2"),
        ("sqlcmd -U sa -P {}", "hunter2"),
    ],
)
def test_the_password_of_a_login(command, secret):
    mask = Mask()
    hidden = mask.hide_command(command.format(secret))
    assert hidden == command.format("«$TOKEN»" if secret.startswith("sk_") else "«$PASSWORD»")
    assert mask.hide_command(hidden) == hidden
    assert mask.reveal(hidden) == command.format(secret)


@pytest.mark.parametrize(
    "command",
    [
        "docker run -u 1000:1000 -p 8080:80 image",
        "docker run --user node:node -u app:staff image",
        "docker run -u root -p 127.0.0.1:53:53/udp image",
        "./client -u localhost:8080/api -u http://localhost -u C:/work/a.txt",
        "./client -u bob -p ./profile -p /etc/profile -p conf/profile.json",
        "python3 -u run.py -p fast",
        "python3 -u -m pytest -p no:cacheprovider",
        "psql -U bob -p 5432",
        "mysql -u root -p shop",
        "sshpass -e ssh -p 22 localhost",
        "mkdir -p build && cargo test -p parser",
        'curl -u "bob:$PASSWORD" -u bob:{password} -u bob localhost:80',
    ],
)
def test_ports_paths_and_groups_are_no_passwords(command):
    assert Mask().hide_command(command) == command


def test_a_login_among_the_arguments_of_a_framework():
    words = ["-u", "bob:hunter2", "--user=eve:hunter3", "-k", "a:b"]
    assert add_arguments(words, Mask()) == ["-u", "bob:«$PASSWORD»", "--user=eve:«$PASSWORD#2»", "-k", "a:b"]
