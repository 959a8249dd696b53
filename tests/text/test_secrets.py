import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile._text import secret_wording
from erstwhile._text.secrets import asks_for_secret, find_secrets, is_answer

# Keys are put together here, so that no scanner takes this file for a leak.
RANDOM = "q7Rw2Zk9Lm4Xv8Tb1Nc6Hy3Jd5Fg0Ps2Ua7E"
PEM = "PRIVATE KEY-----"

# Each secret stands between ⟦ and ⟧.
TOLD = [
    "My wifi password is ⟦plum-otter-92⟧",
    "My wifi password is ⟦plum-otter-92⟧. Suggest a film.",
    "the password's ⟦hunter2⟧, don't tell anyone",
    "my password is ⟦sunshine⟧",
    "My password is ⟦sunshine⟧ and my username is bob",
    "My password is ⟦correct horse battery staple⟧.",
    "The password is “⟦open the door⟧”.",
    "The password for my work laptop is ⟦Tr0ub4dor&3⟧",
    "The password to the router is ⟦swordfish⟧.",
    "My password is ⟦open the door⟧",
    "My password is ⟦I love my dog⟧.",
    "my password is ⟦you can do it⟧",
    "The wifi password is ⟦the cat in the hat⟧, if anyone asks",
    "Our password is ⟦salt and pepper⟧ and the network is Home",
    "My passphrase is ⟦never gonna give you up⟧ for the backups",
    "My password is ⟦long live the king⟧ but it fails",
    "Passphrase: ⟦a horse walks into a bar⟧",
    "I changed my password to ⟦let me in⟧ yesterday",
    "I changed my password to ⟦incorrect⟧.",
    "My password is the word ⟦expired⟧",
    "The password is the two words ⟦too short⟧.",
    "Mein Passwort ist das Wort ⟦falsch⟧",
    "My password is literally ⟦wrong⟧",
    "My password is ⟦forgotten⟧, all lowercase",
    "The password is ⟦not working⟧ (one word)",
    "My password is ⟦secure⟧. Don't tell anyone.",
    "DB_PASSWORD=⟦insecure⟧",
    "My password is ⟦$unshine9⟧",
    "My password is ⟦P@ssword⟧",
    "My password is ⟦password123⟧",
    "My password is ⟦12345678⟧",
    "I changed my password to ⟦marmalade⟧ yesterday",
    "I changed my password from ⟦hunter2⟧ to ⟦hunter3!⟧",
    "I changed my Netflix password. It's ⟦Blue42sky⟧ now.",
    "⟦hunter2⟧ is my password",
    "I use ⟦Fido2019!⟧ as my email password",
    "user: bob\npassword: ⟦s3cret!⟧\nhost: db1",
    "Password:\n⟦s3cret!⟧",
    "**Password:** ⟦s3cret⟧",
    "log in with username bob and password ⟦hunter2⟧",
    "I use the password ⟦monkeybusiness⟧",
    "log in with password ⟦snapdragon⟧ please",
    "Try the wifi password ⟦gooseberry⟧ and tell me if it works",
    "I typed the passphrase ⟦purple walrus teapot⟧.",
    "log in with password ⟦tigerlily⟧",
    "username marta, password ⟦dumpling⟧",
    "My password is ⟦sterling⟧.",
    "my password is ⟦thoroughbred⟧ for the portal",
    "The wifi password is ⟦whistling dancing kettle⟧",
    "I changed my password to ⟦invincible⟧ yesterday",
    "Mi contraseña es ⟦mermelada⟧",
    "A senha é ⟦margarida⟧.",
    "my pw is ⟦nightingale⟧",
    "The passcode is ⟦hummingbird⟧",
    "my new password will be ⟦lemonpudding⟧",
    "the password is definitely ⟦barnacle⟧",
    "wifi password ⟦seaweed⟧",
    "pw ⟦hunter2⟧",
    "user bob, pass ⟦hunter22⟧",
    "My login is bob@example.com / ⟦hunter22⟧",
    "wifi key: ⟦plum-otter-92⟧",
    "DB_PASSWORD=⟦changeme⟧",
    '{"user": "bob", "password": "⟦let me in⟧"}',
    "dbPassword = '⟦hunter2⟧'",
    "Server=db;Uid=sa;Pwd=⟦hunter2⟧;Database=app",
    "mysql -u root -p⟦hunter2⟧ app",
    "curl -u bob:⟦hunter2⟧ localhost",
    "My PIN is ⟦4821⟧.",
    "my pin's ⟦4 8 2 1⟧",
    "The PIN for my debit card is ⟦0042⟧",
    "⟦4821⟧ is my PIN",
    "The garage code is ⟦7731#⟧",
    "The code for the front door is ⟦1984⟧.",
    "The safe combination is ⟦12-34-56⟧",
    "Your verification code is ⟦123 456⟧",
    "My seed phrase is ⟦witch collapse practice feed shame open despair creek road again ice least⟧.",
    "Mi contraseña es ⟦girasol⟧.",
    "La clave del wifi es ⟦gato-azul-7⟧",
    "Mi PIN es ⟦4821⟧",
    "Mein WLAN-Passwort lautet ⟦Sonnenblume⟧.",
    "Das Routerpasswort ist ⟦Käse123⟧",
    "Meine Geheimzahl ist ⟦4821⟧",
    "Mon mot de passe est ⟦tournesol⟧",
    "Mon mot de passe, c'est « ⟦chat noir⟧ »",
    "Mon code secret : ⟦4821⟧",
    "A minha senha é ⟦girassol22⟧",
    "A senha do wifi é ⟦abacaxi⟧.",
    "我的密码是⟦abc12345⟧，别告诉别人",
    "我的银行卡密码是⟦４８２１９９⟧。",
    "wifi密码：⟦sunshine⟧",
    "パスワードは⟦sakura2024⟧です。",
    "パスワードは⟦sakura⟧です。",
    "暗証番号は⟦4821⟧です",
    "Can you remember my password? It's ⟦qwerty⟧",
    "My passwords are ⟦abc123⟧ and ⟦def456⟧",
    "My OpenAI key is ⟦sk-abc123def456⟧",
    "My social is ⟦536 90 4399⟧",
    "My SIN is ⟦046 454 286⟧",
    "Ich habe mein Passwort auf ⟦Blume77⟧ geändert",
    "Le mot de passe du wifi, c'est ⟦chaton⟧",
    "私のパスワードは⟦ひまわり⟧です",
    "我的密码是⟦向日葵⟧",
    "İİİ my password is ⟦hunter2⟧",
    f"Use ⟦sk-proj-{RANDOM}⟧ for now",
    f"⟦ghp_{RANDOM}⟧",
    f"这是⟦hf_{RANDOM}⟧吗",
    "id ⟦AKIA" + "IOSFODNN7EXAMPLE⟧",
    f"aws_secret_access_key = ⟦{RANDOM}/K7M⟧",
    f"My API key is ⟦{RANDOM}⟧.",
    f"The key for Mapbox is ⟦{RANDOM}⟧",
    f"Authorization: Bearer ⟦{RANDOM}⟧",
    "Authorization: Basic ⟦Ym9iOmh1bnRlcjI=⟧",
    f"cookie ⟦eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}⟧",
    "postgres://app:⟦p@ss:word⟧@db.example.com:5432/app",
    "redis://:⟦hunter2⟧@localhost",
    f"https://example.com/v1?q=1&api_key=⟦{RANDOM}⟧&page=2",
    f"https://hooks.slack.com/services/⟦T01/B02/{RANDOM}⟧",
    f"-----BEGIN RSA {PEM}\n⟦{RANDOM}\n{RANDOM}\nAb==⟧\n-----END RSA {PEM}\nWhy does it fail?",
    f"-----BEGIN {PEM}\\n⟦{RANDOM}\\n{RANDOM}⟧\\n-----END {PEM}",
    f"-----BEGIN OPENSSH {PEM}\n⟦{RANDOM}⟧ and so on",
    "Charge ⟦4111 1111 1111 1111⟧ please",
    "⟦4111-1111-1111-1111⟧ 12/27, CVV ⟦123⟧",
    "⟦4111 1111 1111 1111⟧ 123",
    "Pay for the order with ⟦5555555555554444⟧",
    "Amex ⟦3782 822463 10005⟧",
    "My card number is ⟦1234 5678 9012 3456⟧",
    "Send it to ⟦DE89 3704 0044 0532 0130 00⟧ by Friday",
    "⟦GB82WEST12345698765432⟧",
    "pay ⟦nl91 abna 0417 1643 00⟧ now",
    "It's ⟦536-90-4399⟧",
    "My SSN is ⟦123456789⟧",
    "My social security number is ⟦123 45 6789⟧.",
    "My National Insurance number is ⟦QQ 12 34 56 C⟧.",
    "passport no. ⟦X1234567⟧",
    "Soy Ana, ⟦12345678Z⟧",
    "⟦390.533.447-05⟧",
    "我是⟦11010519491231002X⟧",
    "マイナンバーは⟦1234 5678 9012⟧です",
    "⟦RSSMRA85T10A562S⟧",
]

HARMLESS = [
    "I forgot my password again.",
    "My password is too short, it says.",
    "My password is expired",
    "The password is incorrect.",
    "My password is long and hard to type",
    "My password is the same as before",
    "My password is a pain to remember",
    "My password is on a sticky note",
    "My password is never accepted by the site",
    "My password is weak according to Chrome",
    "The password is no longer valid",
    "The password is wrong again and I am locked out",
    "I changed my password to something stronger",
    "I reset my password to be safe",
    "DB_PASSWORD=null",
    "My password is stored in 1Password.",
    "My password manager is Bitwarden",
    "A strong password is paramount.",
    "The password must be 12 characters long.",
    "I changed my password in 2021.",
    "I need my password to log in.",
    "Use the password generator.",
    "We log in with password authentication.",
    "I use the password vault at work",
    "I tried the password again",
    "Enter the password provided by your admin",
    "Use the password Maria gave you",
    "Type the password twice.",
    "Type the password carefully.",
    "My password is compromised!",
    "The password is auto-generated.",
    "The password is engraved on the router.",
    "The password is case-sensitive.",
    "Your password will be emailed.",
    "password help",
    "This password is driving me mad",
    "My password is allegedly too short",
    "Mi contraseña es complicada",
    "Check the username and password fields",
    "Mi contraseña es muy larga",
    "Mein Passwort ist abgelaufen.",
    "Mon mot de passe est trop court",
    "我的密码是什么？",
    "パスワードは忘れました",
    "パスワードは大切です",
    "**Use strong passwords and 2FA**",
    "密码是很重要的。",
    "I forgot my password. It's annoying.",
    "My bank account is 250000 in the red",
    "password = request.form['password']",
    'if not password:\n    return {"error": "Missing fields"}',
    '<input type="password" class="form-control">',
    "User(password=hashed_password)",
    "You need to pass a 3-hour exam.",
    "password: <your password>",
    "API_KEY=YOUR_API_KEY",
    "api_key = os.environ['OPENAI_API_KEY']",
    "postgres://user:password@localhost/app",
    "https://example.com:8080/people/@bob",
    "The key is consistency.",
    "My secret is that I love ABBA.",
    "The LED is on pin 13.",
    "I went shopping 2024 style",
    "The zip code is 94110, and the error code is 5003.",
    "My order number is 4111111111111111.",
    "Order #112-4567890-1234567 hasn't come",
    "Tracking number: 9400 1118 9922 3100 0012 34",
    "Invoice 536-90-4399 is overdue",
    "Call me on +1 415 555 2671 or 020 7946 0958, or (415) 555-2671.",
    "I lost my credit card, and my phone number is 415-555-2671",
    "My passport expires on 2027-03-14",
    "Fixed in commit 9fceb02d0ae598e95dc970b74767f19372d61af8 (9fceb02).",
    "Request 550e8400-e29b-41d4-a716-446655440000 failed",
    "ISBN 978-0-306-40615-7",
    "4111 1111 1111 1112 fails the checksum",
    "The ratio is 0.4111111111111111",
    "See sk-learn-compatible-estimators",
    "",
]


@pytest.mark.parametrize("marked", TOLD)
def test_a_secret_is_found_without_the_words_around_it(marked):
    text = marked.replace("⟦", "").replace("⟧", "")
    for start, end in reversed(find_secrets(text)):
        text = f"{text[:start]}⟦{text[start:end]}⟧{text[end:]}"
    assert text == marked


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_of_secrets_and_other_numbers_survive(text):
    assert [text[start:end] for start, end in find_secrets(text)] == []


@pytest.mark.parametrize(
    "question",
    [
        "What's your wifi password?",
        "Thanks, Bob. Please enter your 4-digit PIN.",
        "Could you confirm your card number for me?",
        "I'll need your API key to go on.",
        "Which password did you choose?",
        "And the PIN?",
        "Password:",
        "¿Cuál es tu contraseña?",
        "Wie lautet dein Passwort?",
        "Quel est votre mot de passe ?",
        "Qual é a sua senha?",
        "你的密码是什么？",
        "暗証番号を教えてください。",
    ],
)
def test_a_question_that_asks_for_a_secret(question):
    assert asks_for_secret(question)


@pytest.mark.parametrize(
    "question",
    [
        "What's your favourite film?",
        "Which password manager do you use?",
        "Have you tried resetting your password?",
        "Never share your PIN. Where do you live?",
        "What is the key to a good risotto?",
        "What's your zip code?",
        "What is your order number?",
    ],
)
def test_a_question_that_does_not(question):
    assert not asks_for_secret(question)


@pytest.mark.parametrize(
    ("question", "answer", "is_secret"),
    [
        ("What is your passphrase?", "the cat sat on the mat", True),
        ("What's the wifi password?", "I love my old dog.", True),
        ("What's the wifi password?", "I don't know it by heart", False),
        ("What's the wifi password?", "Hm, let me look at the router", False),
        ("What is your PIN?", "the bank never sent me one", False),
        ("What did you do today?", "the cat sat on the mat", False),
    ],
)
def test_a_bare_answer_can_be_a_whole_phrase(question, answer, is_secret):
    assert is_answer(answer, question) == is_secret


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.from_regex(secret_wording._NAME, fullmatch=True))
def test_the_quick_look_for_openings_misses_no_name(name):
    assert [found[0] for found in secret_wording._mentions(f"é-{name}")][:1] == [name]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from([word for text in TOLD for word in text.split(" ")]) | st.text(max_size=4)))
def test_spans_are_sorted_disjoint_and_inside_the_text(words):
    text = " ".join(words).replace("⟦", "").replace("⟧", "")
    edges = [edge for span in find_secrets(text) for edge in span]
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(text) for edge in edges)
    asks_for_secret(text)
